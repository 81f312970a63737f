#include "app/cli/command_line.hpp"

int main(int argc, char** argv) { return keelson::app::run_command_line({argv, argv + argc}); }
