"""Answers as recsieve does, and misbehaves to order: python mock_service.py PORT BEHAVIOUR_AS_JSON

Lists that ask for their timing are counted from 0. `at` maps such a number to what happens to that request, `work` is
the seconds for which each holds the process, and `most` is how many one connection may carry.
"""

import asyncio
import itertools
import json
import re
import sys
import time

PORT, BEHAVIOUR = int(sys.argv[1]), json.loads(sys.argv[2])
ITEM = {"item_id": "i", "score": 0.5, "routes": [], "fields": {"tags": None}}
PAGE = {"request_id": "r", "model": "m", "ranker": "lr", "degraded": [], "items": [ITEM], "next_cursor": None}
PAGE["user_ids"] = ["u"]  # so that it passes for a sample of users too
ANSWERS = {
    "refuse": (503, json.dumps({"detail": "<script>overloaded</script>"})),
    "degrade": (200, json.dumps(PAGE | {"degraded": ["ranker"]})),
    "proxy": (502, "<html>Bad gateway</html>"),
}
numbers = itertools.count()


async def serve(reader, writer):
    try:
        for served in itertools.count(1):
            head = (await reader.readuntil(b"\r\n\r\n")).lower()
            length = re.search(rb"content-length: (\d+)", head)
            await reader.readexactly(int(length[1]) if length else 0)
            order = BEHAVIOUR.get("at", {}).get(str(next(numbers))) if b"recsieve-timing" in head else None
            if pause := 1 if order == "stall" else BEHAVIOUR.get("work"):
                time.sleep(pause)
            if order == "ignore":
                await reader.read()
            if order == "garble":
                writer.write(b"not HTTP\r\n\r\n")
            if order in ("ignore", "garble", "hang up"):
                break
            status, body = ANSWERS.get(order, (200, json.dumps(PAGE)))
            last = served == BEHAVIOUR.get("most")
            headers = f"Content-Length: {len(body)}\r\nServer-Timing: recall;dur=0.250, rank;dur=2.000\r\n"
            closing = "Connection: close\r\n" * last
            writer.write(f"HTTP/1.1 {status} \r\n{headers}{closing}\r\n{body}".encode())
            if last:
                break
    except (asyncio.IncompleteReadError, ConnectionError):
        pass
    writer.close()


async def main():
    await (await asyncio.start_server(serve, "127.0.0.1", PORT, backlog=2048)).serve_forever()


asyncio.run(main())
