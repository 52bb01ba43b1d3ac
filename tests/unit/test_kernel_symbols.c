/* Functions as /proc/kallsyms lists them on kernels that the lab does not have. */
#include "tracer/capture/probe/kernel_symbols.h"

#include "tests/unit/assert_text.h"

#define IN_MODULE "ffffffffc0101000 T ceph_osdc_start_request\t[libceph]\n"
#define BUILT_IN "ffffffff81901000 T ceph_osdc_start_request\n"
#define HIDDEN "0000000000000000 T ceph_osdc_start_request\t[libceph]\n"

static const struct kernel_function function = { "finish_request", "libceph",
						 "ceph_osdc_start_request" };

static void the_right_one_is_found(void **state)
{
	static const struct {
		const char *listing, *name;
		uint64_t address;
	} cases[] = {
		{ "ffffffffc0100f00 t finish_request\t[ohci_hcd]\n"
		  "ffffffffc0100ff0 t __pfx_finish_request\t[libceph]\n"
		  "ffffffffc0100ff8 t finish_request_later\t[libceph]\n"
		  "ffffffffc0100ffc d finish_request\t[libceph]\n" IN_MODULE
		  "ffffffffc0101100 t finish_request.cold\t[libceph]\n"
		  "ffffffffc0102000 t finish_request\t[libceph]\n",
		  "libceph:finish_request", 0xffffffffc0102000 },
		{ "ffffffffc00f0000 t finish_request\t[libceph]\n" IN_MODULE
		  "ffffffffc0102000 t finish_request\t[libceph]\n",
		  "libceph:finish_request", 0xffffffffc0102000 },
		{ "ffffffff81500000 t finish_request.isra.0\n"
		  "ffffffff81600000 t finish_request\n"
		  "ffffffff81900000 t finish_request\n" BUILT_IN
		  "ffffffffc0100f00 t finish_request\t[ohci_hcd]\n",
		  "finish_request", 0xffffffff81900000 },
		{ BUILT_IN "ffffffff81902000 t finish_request.llvm.123", "finish_request.llvm.123",
		  0xffffffff81902000 },
		{ HIDDEN "0000000000000000 t finish_request\t[libceph]\n"
			 "0000000000000000 t finish_request\t[ohci_hcd]\n",
		  "libceph:finish_request", 0 },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct kernel_symbol symbol;
		struct error err;

		if (!kernel_symbol_find(cases[i].listing, &function, &symbol, &err))
			fail_msg("case %zu: %s", i, err.message);
		assert_string_equal(symbol.name, cases[i].name);
		assert_int_equal(symbol.address, cases[i].address);
	}
}

static void what_cannot_be_probed_is_named(void **state)
{
	static const char *const cases[][2] = {
		{ "", "no function ceph_osdc_start_request in libceph" },
		{ IN_MODULE "ffffffffc0100f00 t finish_request\t[ohci_hcd]\n",
		  "no function finish_request in libceph" },
		{ "ffffffff81600000 t finish_request\n" BUILT_IN, "no function finish_request" },
		{ IN_MODULE "ffffffffc0102000 t finish_request.isra.0\t[libceph]\n",
		  "cloned finish_request in module libceph as finish_request.isra.0" },
		{ IN_MODULE "ffffffffc0102000 t finish_request.part.0\t[libceph]\n"
			    "ffffffffc0103000 t finish_request\t[libceph]\n",
		  "finish_request.part.0" },
		{ HIDDEN "0000000000000000 t finish_request\t[libceph]\n"
			 "0000000000000000 t finish_request\t[libceph]\n",
		  "2 functions called finish_request" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct kernel_symbol symbol;
		struct error err;

		assert_false(kernel_symbol_find(cases[i][0], &function, &symbol, &err));
		assert_text_has(err.message, cases[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_right_one_is_found),
		cmocka_unit_test(what_cannot_be_probed_is_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
