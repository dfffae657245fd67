"""Policies whose every move is known, for tests of what runs and scores them."""

from soundseek.orders import Ask, Ending, Listen, Stop
from soundseek.policies import Policy

QUITTER, STANDER, ASKER = (f"{__name__}:{name}" for name in ("Quitter", "Stander", "Asker"))


class Quitter(Policy):
    def decide(self, observation):
        return Stop(Ending.ARRIVED, "it is surely here")


class Stander(Policy):
    def decide(self, observation):
        return Listen()


class Asker(Policy):
    """It calls out once, and claims arrival at the first sound that it hears once its own voice has died."""

    asked_s = None

    def decide(self, observation):
        if self.asked_s is None:
            self.asked_s = observation.time_s
            return Ask()
        if observation.time_s > self.asked_s + 3 and observation.heard.estimate.heard:
            return Stop(Ending.ARRIVED, "somebody answered")
        return None
