# Edits that each make profile.yaml invalid: the first `from` in it becomes `to`.
# The loader must give the message for that line, or for `line` where there is one.
# The JSON Schema must reject it too, unless the rule is beyond what a schema can say.
- {from: profile/1, to: profile/2, says: newer than this program}
- {from: profile/1, to: probes/1, says: "this is a probe spec, not a profile"}
- {from: "format:", to: "formats:", says: this is not a profile}
- {from: "ceph_version:", to: "cephversion:", says: "did you mean 'ceph_version'?"}
- {from: "file: librados.so.2.0.0", to: "", line: 1, says: key 'file' is missing}
- {from: a5d7, to: a5d, says: pairs of hexadecimal digits}
- {from: a5d7, to: a5dg, says: pairs of hexadecimal digits}
- {from: x86_64, to: amd64, says: "'amd64' is not a supported one"}
- {from: x86_64, to: aarch64, line: 15, says: "'rdi' is not a 64-bit register of aarch64"}
- {from: librados.so, to: /usr/lib/librados.so, says: without its folder}
- {from: '"18.2.7"', to: '"\e[2J"', says: control character}
- {from: "op_size: 152", to: "op_size: big", says: "op_size: 'big' is not an integer"}
- {from: "op_size:", to: "op size:", says: not a valid name}

- {from: client.start, to: client/start, says: not a valid name}
- {from: "source: client", to: "source:", says: found nothing}
- {from: "group: client", to: "", line: 10, says: key 'group' is missing}
- {from: my-probe, to: client.start, says: line 10 is called 'client.start' too, schema: false}
- {from: "sites:\n  - {offset: 0x40,", to: "sites: []\n  # ", says: at least one site}
- {from: "0x2abc10", to: "1193204", says: line 15 has this offset too, schema: false}
- {from: "0x40", to: "-1", says: "offset: -1 is not from 0"}
- {from: '"55"', to: '"5"', says: not hexadecimal bytes}
- {from: '"55"', to: '" "', says: not hexadecimal bytes}
- {from: '"55"', to: '"0x55"', says: not hexadecimal bytes}
- {from: ec 18, to: ec 18 90, says: limit of 16 bytes}
- {from: "this: rdi", to: "this: edi", says: "'edi' is not a 64-bit register"}
- {from: "u32, rsp", to: "u32, op", says: "'op' is not a 64-bit register"}
- {from: "this: rdi", to: "item: rdi", says: reserved}
- {from: "this: rdi", to: "a b: rdi", says: not a valid name}
- {from: "r: 0", to: "r: 0.5", says: not an integer}

- {from: "tid:", to: "2id:", says: not a valid name}
- {from: "tid:", to: "objecter:", says: key 'objecter' is repeated, schema: false}
- {from: "[u64, op, 1040]", to: op.tid, says: expected a reference}
- {from: "[u64, op, 1040]", to: "[u64]", says: expected a reference}
- {from: "[u64, op, 1040]", to: "[u64, item, 0]", says: "'item' exists only", schema: false}
- {from: "1040]", to: "1, 2, 3, 4, 5, 6, 7, 8, 9]", says: limit of 8 offsets}
- {from: "1040]", to: "1073741825]", says: not from -1073741824 to 1073741824}
- {from: "1040]", to: "-1073741825]", says: not from -1073741824 to 1073741824}
- {from: "1040]", to: "01040]", says: octal, schema: false}
- {from: u3@5, to: u0, says: unknown type}
- {from: u3@5, to: u65, says: unknown type}
- {from: u3@5, to: u320, says: unknown type}
- {from: u3@5, to: u3@, says: unknown type}
- {from: u3@5, to: u3@62, says: unknown type, schema: false}
- {from: u3@5, to: f16, says: unknown type}
- {from: u3@5, to: bool@1, says: unknown type}
- {from: "[addr, op, 40]", to: "[addr, op]", says: addr needs an offset}
- {from: "value: [u32", to: "value: [f32", says: only an integer can have names}
- {from: "kind: scalar, ", to: "", says: key 'kind' is missing}
- {from: "kind: cstring", to: "kind: string", says: "did you mean 'cstring'?"}

- {from: "data: [ptr, op, 48]", to: "data: [u32, op, 48]", says: "must be ptr, addr or u64"}
- {from: "count: [u64, op, 56]", to: "count: [ptr, op, 56]", says: must be an integer}
- {from: "count: [u64, op, 56], ", to: "", says: key 'count' is missing}
- {from: "skip: [u32", to: "skip: [f32", says: must be an integer}
- {from: "count: 16", to: "count: 0", says: "count: 0 is not from 1"}
- {from: "count: 16", to: "count: 16, inline: 8", says: kept in memory}
- {from: "max: 2048", to: "max: 8193", says: not from 1 to 8192}
- {from: "max: 64", to: "max: 0", says: not from 1 to 8192}
- {from: "max: 64", to: "max: 64, count: 1", says: unknown key 'count'}

- {from: "end: [ptr, op, 344]", to: "", line: 34, says: exactly one of 'count' and 'end'}
- {from: "stride: 4", to: "stride: 4\n      count: 1", line: 34, says: exactly one of}
- {from: "end: [ptr, op, 344]", to: "end: [s64, op, 344]", says: "must be ptr, addr or u64"}
- {from: "[ptr, op, 336]", to: "[ptr, item, 336]", says: "'item' exists only", schema: false}
- {from: "stride: 4", to: "stride: 0", says: "stride: 0 is not from 1"}
- {from: "stride: 152", to: "stride: 257", line: 55, says: 31 would fit, schema: false}
- {from: "max: 255", to: "max: 256", says: not from 1 to 255}
- {from: "next: -16", to: "next: 1073741825", says: not from -1073741824}
- {from: "fields: {}", to: "fields: []", says: "expected a mapping, found a list"}

- {from: "when: code", to: "when: tid", says: no field 'tid' beside this case, schema: false}
- {from: "when: code", to: "when: call", says: field 'call' is not an integer, schema: false}
- {from: "[5121, 5122]", to: "[]", says: 1 to 8 values}
- {from: "[5121, 5122]", to: "[1, 2, 3, 4, 5, 6, 7, 8, 9]", says: 1 to 8 values}
- {from: "[5121, 5122]", to: "[65536]", says: not from 0 to 65535, schema: false}
