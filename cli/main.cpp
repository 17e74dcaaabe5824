// Where the program starts.
#include "cli/program.h"
#include "engine/engine.h"

int main(int argc, char** argv) { return cli::run_program(argc, argv, engine::load_engine); }
