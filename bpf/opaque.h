#pragma once

/* Keeps the compiler from moving or dropping a bounds check that the verifier needs to see. */
#define OPAQUE(variable) asm volatile("" : "+r"(variable))
