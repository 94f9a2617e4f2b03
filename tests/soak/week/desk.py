"""The sessions that a person has open on one machine."""

from agent_island.clients.registry import CLIENTS
from tests.soak.week.record import Record
from tests.soak.week.seats import SEATS

PROJECTS = 20
SHARE_AT_WORK, SHARE_CLOSING = 0.5, 0.15  # In each step


class Desk:
    def __init__(self, user_home, chance, **seats):
        """`seats` is how many sessions of each client are open."""
        self.record, self._chance, self._user_home = Record(), chance, user_home
        self._clients = [client for client, count in seats.items() for _ in range(count)]
        self._open, self._closing = [None] * len(self._clients), []
        for client in seats:
            self.home_of(client).mkdir(parents=True, exist_ok=True)

    def home_of(self, client):
        return self._user_home / CLIENTS[client].home_folder

    def new_seat(self, client):
        project = self._user_home / f"project-{self._chance.randrange(PROJECTS)}"
        project.mkdir(exist_ok=True)
        return SEATS[client](self.home_of(client), str(project), self.record, self._chance)

    def play(self):
        while self._closing:
            self._closing.pop().close()
        places = range(len(self._open))
        for place in self._chance.sample(places, round(SHARE_AT_WORK * len(places))):
            seat = self._open[place] = self._open[place] or self.new_seat(self._clients[place])
            if self._chance.random() < SHARE_CLOSING:
                self.let_go(seat)
                self._open[place] = None
            else:
                seat.play(self._chance.choice(seat.ACTS))
        seat.run_headless()

    def let_go(self, seat):
        """Its process ends a step later. One that ended within its turn would have crashed."""
        seat.play("is_interrupted")
        self._closing.append(seat)

    def close(self):
        for seat in filter(None, (*self._open, *self._closing)):
            seat.close()
