from django.db import migrations, models


class Migration(migrations.Migration):
    operations = [
        migrations.CreateModel(
            "Voucher",
            [("id", models.AutoField(primary_key=True)), ("code", models.CharField(max_length=20))],
        ),
    ]
