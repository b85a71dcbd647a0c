#!/usr/bin/env bash
# leak: Each read of `SSLSocket.session` loses a copy of the session
# report: https://github.com/python/cpython/issues/116810
# debian: python3.11
# cause: SSL_SESSION
source "$(dirname "$0")/../workloads/setup.bash"

openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=shop.test -keyout key -out cert 2>/dev/null
cat >main.py <<'END'
import contextlib, ssl, sys

server, client = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
server.load_cert_chain("cert", "key")
client.load_verify_locations("cert")
up, down = ssl.MemoryBIO(), ssl.MemoryBIO()
ends = client.wrap_bio(down, up, server_hostname="shop.test"), server.wrap_bio(up, down, True)
for end in ends * 3:
    with contextlib.suppress(ssl.SSLWantReadError):
        end.do_handshake()
print(sum(ends[0].session is not None for _ in range(400 * int(sys.argv[1]))))
END
under_test /usr/bin/python3.11 main.py "$1"
