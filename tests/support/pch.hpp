#pragma once
#include "../../cmake/pch.hpp"
#include "catch.hpp"
