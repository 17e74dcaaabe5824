// Where the program starts.
#include "cli/program.h"
#include "models/open_engine.h"

int main(int argc, char** argv) { return cli::run_program(argc, argv, models::open_engine); }
