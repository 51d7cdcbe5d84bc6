/* The least Redis module that has a type of its own. Its COUNTER command makes a key of that type. */
#include <stddef.h>
#include <stdint.h>

static int (*find)(const char *name, void *function);
static void *type;

static void *api(const char *name) {
  void *function = NULL;
  find(name, &function);
  return function;
}
#define CALL(result, name, parameters) ((result(*) parameters)api("RedisModule_" #name))

static void *load(void *file, int version) {
  return (void *)CALL(uint64_t, LoadUnsigned, (void *))(file);
}

static void save(void *file, void *value) {
  CALL(void, SaveUnsigned, (void *, uint64_t))(file, (uint64_t)value);
}

static int counter(void *context, void **arguments, int count) {
  const int forWriting = 2;
  void *key = CALL(void *, OpenKey, (void *, void *, int))(context, arguments[1], forWriting);
  CALL(int, ModuleTypeSetValue, (void *, void *, void *))(key, type, (void *)1);
  CALL(void, CloseKey, (void *))(key);
  return CALL(int, ReplyWithNull, (void *))(context);
}

int RedisModule_OnLoad(void **context) {
  static struct {
    uint64_t version;
    void *load, *save, *unused[4];
  } methods = {1, load, save};

  find = context[0];
  CALL(void, SetModuleAttribs, (void *, char *, int, int))(context, "counter", 1, 1);
  type = CALL(void *, CreateDataType, (void *, char *, int, void *))(context, "a-counter", 0, &methods);
  return CALL(int, CreateCommand, (void *, char *, void *, char *, int, int, int))(
      context, "counter", counter, "write", 1, 1, 1);
}
