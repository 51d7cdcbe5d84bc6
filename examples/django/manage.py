#!/usr/bin/python3
"""A Django project with one table, whose migrations a plan can check against a backup."""
import dj_database_url
from django.conf import settings
from django.core.management import execute_from_command_line

settings.configure(
    DATABASES={"default": dj_database_url.config()},  # from DATABASE_URL
    INSTALLED_APPS=["shop"],
    SECRET_KEY="unused",
)
execute_from_command_line()
