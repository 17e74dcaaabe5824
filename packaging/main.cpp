// Writes the manual page and the shells' completions into the current folder. The build runs it.
#include "packaging/program.h"
#include "support/os/atomic_file.h"

int main() {
  const packaging::Program program = packaging::describe_program();
  support::write_file_atomically("foretype.1", manual_page(program));
  support::write_file_atomically("foretype.bash", bash_completion(program));
  support::write_file_atomically("foretype.zsh", zsh_completion(program));
  support::write_file_atomically("foretype.fish", fish_completion(program));
}
