// The stand-in for a Ceph client, as fast as it goes: flood OPS. It starts at a line of input, and
// prints how many seconds the ops took.
#include <chrono>
#include <cstdio>
#include <cstdlib>

// Only the stand-in's classes are wanted, and without their printing.
#define main stand_in_main
#define printf(...) 0
#include "../fixtures/symgen/objecter.cc"
#undef printf
#undef main

int main(int, char **argv)
{
	Objecter objecter{ new Messenger{ { 8, 4100 } }, new MonClient{} };
	std::vector<Op> ops(1000);

	for (size_t i = 0; i < ops.size(); i++) {
		ops[i].target.osd = i % 3;
		ops[i].target.pg_num = 8;
		ops[i].target.acting = { int(i % 3), 7, 8 };
		ops[i].target.base_oid.name = "rbd_data.10ab6b8b4567." + std::to_string(i * 7919);
		ops[i].ops.resize(1);
		ops[i].ops[0].op.op = 0x1201;
	}
	puts("ready");
	fflush(stdout);
	getchar();
	auto start = std::chrono::steady_clock::now();

	for (long i = atol(argv[1]); i > 0; i--) {
		Op *op = &ops[i % ops.size()];
		Reply reply{ { op->tid = ++objecter.last_tid }, 0, 0 };

		op->attempts = 0;
		objecter._session_op_assign(op);
		objecter.handle_osd_op_reply(&reply, op);
	}
	printf("%f\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
	fflush(stdout);
	getchar();
}
