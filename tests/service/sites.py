"""Whole installations, of real processes with two workers each."""

from pathlib import Path

import yaml

from tests.service.processes import RedisServer, Server

ROOT = Path(__file__).parents[2]


class Site:
    """`redis` and `rank` run the commands of docker-compose.yml, with loopback in the place of its host names."""

    def __init__(self, stack, folder, artifact, *, redis, rank):
        commands = {name: part["command"] for name, part in compose_services().items()}
        flags = dict(zip(commands["recall"][1::2], commands["recall"][2::2], strict=True))
        self.redis = RedisServer(folder, commands["redis"][1:]) if redis else None
        self.rank = Server(folder / "state", *commands["rank"][1:]) if rank else None
        flags["--redis"] = redis and flags["--redis"].replace("redis:6379", f"127.0.0.1:{self.redis.port}")
        flags["--rank-url"] = rank and flags["--rank-url"].replace("rank:8000", f"127.0.0.1:{self.rank.port}")
        flags["--role"] = rank and flags["--role"]
        self.front = Server(folder / "state", artifact, *(word for flag in flags.items() if flag[1] for word in flag))

        parts = [part for part in (self.redis, self.rank, self.front) if part]
        for part in parts:
            stack.callback(part.start().kill)
        for part in parts:
            part.ready()


def compose_services():
    return yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
