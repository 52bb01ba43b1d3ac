"""For tests of the TCP figures in host samples."""

# Holds connections to itself, which it uses as told. It has librados so that it is traced.
TALKER = """if True:
    import ctypes, fcntl, socket, struct, sys
    ctypes.CDLL("librados.so.2")
    with socket.socket() as any_socket:  # SIOCSIFFLAGS, for a namespace whose loopback is down
        if sys.argv[1:] == ["--loopback-up"]:
            fcntl.ioctl(any_socket, 0x8914, struct.pack("16sH22x", b"lo", 1))
    pairs = []
    for line in sys.stdin:
        verb, *words = line.split()
        if verb == "open":
            family = socket.AF_INET6 if ":" in words[0] else socket.AF_INET
            with socket.create_server((words[0], 0), family=family) as server:
                pairs.append((socket.create_connection(server.getsockname()[:2]),
                              server.accept()[0]))
        elif verb == "send":
            pairs[int(words[0])][1].sendall(b"x" * int(words[1]))
        elif verb == "close":
            for end in pairs.pop():
                end.close()
        print(flush=True)"""


def by_peer(samples, member):
    sums = {}
    for link in (link for row in samples for link in row["links"] or ()):
        name = f"{link['entity']}.{link['id']}" if link["entity"] else link["address"]
        sums[name] = sums.get(name, 0) + link[member]
    return {name: total for name, total in sums.items() if total}
