#pragma once
#include <keelson/operator.hpp>

keelson::Operator make_operator();
