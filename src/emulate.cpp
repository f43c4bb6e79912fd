// Runs an operator on each input from stdin, and writes a fault record and an output for each.
// The text before this defines `Op` and `In`.
#include <string.h>

// `FaultRecord` in the kernels crate.
struct Record {
  gpu::u64 rank;
  gpu::u32 lock, kinds;
  gpu::u64 values[4];
  char message[464], at[384], operator_name[128];
};

template <gpu::usize N> void copy(char (&to)[N], const char* from) { strncpy(to, from ? from : "", N - 1); }

int main(int, char** arguments) {
  FILE* results = fopen(arguments[1], "wb");
  gpu::Op op;
  gpu::In x;
  if (!results || fread(&op, sizeof op, 1, stdin) != 1) return 1;
  for (gpu::u64 index = 0; fread(&x, sizeof x, 1, stdin) == 1; index++) {
    gpu::Fault fault{};
    gpu::Context cx{.index = index, .fault = &fault};
    auto y = gpu::apply(cx, op, x);
    Record record{cx.failed ? ~index : 0, 0, fault.kinds};
    memcpy(record.values, fault.values, sizeof record.values);
    copy(record.message, fault.message);
    copy(record.at, fault.at);
    copy(record.operator_name, fault.operator_name);
    fwrite(&record, sizeof record, 1, results);
    fwrite(&y, sizeof y, 1, results);
  }
  return fclose(results);
}
