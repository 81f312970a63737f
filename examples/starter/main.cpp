#include "operator.hpp"

int main(int argc, char** argv) { return keelson::run_operator(make_operator(), argc, argv); }
