import threading
from dataclasses import dataclass

from offline.base.lazy import lazy


@dataclass(frozen=True)
class Meeting:
    door: threading.Barrier

    @lazy
    def place(self):
        return self.door.wait(30)


def test_instances_work_out_their_values_side_by_side_and_once():
    door = threading.Barrier(2)
    one, other = Meeting(door), Meeting(door)
    thread = threading.Thread(target=lambda: other.place)
    thread.start()
    assert one.place in (0, 1)
    thread.join()
    assert {one.place, other.place} == {0, 1}
