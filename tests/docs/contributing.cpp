#include "listings/CONTRIBUTING_2.inc"
#include "listings/CONTRIBUTING_3.inc"
#include "listings/CONTRIBUTING_4.inc"
