#pragma once
#include "listings/CONTRIBUTING_1.inc"
