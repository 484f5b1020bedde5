import asyncio

import pytest

from stream_app.kafka import precedence

NEVER_S = 600


def test_bulk_work_waits_for_the_last_open_question(monkeypatch):
    for name in ("HEAD_START_S", "PAUSE_S"):
        monkeypatch.setattr(precedence, name, NEVER_S)
    turns = precedence.Precedence()

    async def run():
        with turns.question():
            with turns.question():
                step = asyncio.create_task(asyncio.to_thread(turns.give_way))
            assert not (await asyncio.wait([step], timeout=0.05))[0]
        assert (await asyncio.wait([step], timeout=60))[0]

    asyncio.run(run())


@pytest.mark.parametrize("other", ["HEAD_START_S", "PAUSE_S"])
def test_either_limit_lets_bulk_work_pass_a_costly_question(monkeypatch, other):
    monkeypatch.setattr(precedence, other, NEVER_S)
    turns = precedence.Precedence()

    async def run():
        with turns.question():
            step = asyncio.create_task(asyncio.to_thread(turns.give_way))
            assert (await asyncio.wait([step], timeout=60))[0]

    asyncio.run(run())
