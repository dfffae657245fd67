"""The default policy: choose a track, drive toward its belief, and stop on what motion confirms."""

import math
from dataclasses import replace

import numpy as np

from soundseek.estimate import UNNAMED, Estimate
from soundseek.geometry import Grid, Pose
from soundseek.observation import Observation, PlacedEstimate
from soundseek.orders import (
    Ask,
    Command,
    DriveState,
    Ending,
    GoTo,
    Listen,
    SeekGoal,
    SourceEstimate,
    Stop,
    Turn,
)
from soundseek.planning import nearest_cell, nearest_free
from soundseek.planning.ways import Ways
from soundseek.policies import Policy
from soundseek.policies.approach import Approach
from soundseek.policies.asking import Asker
from soundseek.policies.choosing import Chooser
from soundseek.policies.search import Search
from soundseek.policies.settling import Settling
from soundseek.policies.stopping import ArrivalJudge
from soundseek.tracking.belief import Posterior, Support
from soundseek.tracking.signature import VOICES
from soundseek.tracking.spot import Spot
from soundseek.tracking.track import Track
from soundseek.tracking.tracker import Tracker
from soundseek.tuning import Tuning

_TURNED_IN_WINDOW_RAD = math.radians(20)  # at most, for a window to count as heard after a turn
_STEADY_SHARE = 0.8  # of a tone's last windows. A smoke alarm has a pause in nearly all of them
_VOICE_REACH_M = 5.0  # of the belief about a talker who is not sought
_WAYS_MARGIN_M = 6.0  # beyond the target, for a way round


class _Pursuit:
    """All that belongs to one chosen track."""

    def __init__(self, track: Track, tuning: Tuning) -> None:
        self.track = track
        self.settling, self.approach = Settling(tuning), Approach(tuning)
        self.judge = ArrivalJudge(track.belief, tuning)
        self.posterior: Posterior | None = None
        self.search: Search | None = None
        self.changes = -1  # of the belief, when it was last worked out
        self.faced_at: Spot | None = None
        self.turned = False  # and it has not been heard since
        self.doubts, self.doubted_s = 0, -math.inf


class FusionPolicy(Policy):
    tuning = Tuning()

    def __init__(self, toward_rad: float | None = None, tuning: Tuning | None = None) -> None:
        super().__init__(toward_rad)
        self.tuning = tuning or self.tuning
        self._command: Command = Listen()
        self._pursuit: _Pursuit | None = None
        self._listened_at_m = self._sent_at_m = np.zeros(2)
        self._rethink_at_s = -math.inf
        self._began_s: float | None = None
        self.take_goal(SeekGoal(), self.make_tracker())

    def make_tracker(self) -> Tracker:
        return Tracker(self.tuning)

    def take_goal(self, goal: SeekGoal, tracker: Tracker) -> None:
        super().take_goal(goal, tracker)
        self._wanted = replace(goal, toward_rad=self.toward_rad, labels=self.labels)
        self._tracker = tracker
        self._chooser = Chooser(self._wanted, tracker, self.tuning)
        self._asker = Asker(tracker, self.tuning)

    def follow_correction(self, before: Pose, after: Pose) -> None:
        self._rethink_at_s = -math.inf
        here_m = self._listened_at_m
        self._listened_at_m = after.to_world(before.to_local(here_m))
        self._chooser.shift(before, after)
        # What it has tried and where it has looked are only rough, and outlast a small correction.
        if self._pursuit and math.dist(here_m, self._listened_at_m) > self.tuning.listened_within_m:
            self._pursuit.approach, self._pursuit.search = Approach(self.tuning), None

    def hears_its_sound(self, estimate: Estimate) -> bool:
        return self._pursuit is not None and self._pursuit.track.sounding

    @property
    def chosen_track(self) -> Track | None:
        return self._pursuit.track if self._pursuit else None

    @property
    def is_searching(self) -> bool:
        return self._pursuit is not None and self._pursuit.search is not None

    @property
    def source(self) -> SourceEstimate | None:
        return self._pursuit.track.place if self._pursuit else None

    @property
    def belief(self) -> tuple[Grid, np.ndarray] | None:
        posterior = self._pursuit and self._pursuit.posterior
        return (posterior.arrivals.grid, posterior.probability) if posterior else None

    def decide(self, observation: Observation) -> Command | None:
        if observation.drive is not DriveState.BUSY and isinstance(self._command, GoTo | Turn):
            self._note_drive_ended(observation)
        if observation.heard is None:
            return None
        self._tracker.add(observation.heard, observation.map)
        command = self._choose(observation, observation.heard)
        if command is None or (command == self._command and not isinstance(command, Ask)):
            return None
        if not isinstance(self._command, GoTo):
            self._sent_at_m = observation.pose.xy_m
        self._command = command
        return command

    def _note_drive_ended(self, observation: Observation) -> None:
        # A goal that took the robot nowhere is as good as blocked.
        stuck = math.dist(observation.pose.xy_m, self._sent_at_m) < self.tuning.stuck_m
        pursuit, failed = self._pursuit, stuck or observation.drive is DriveState.BLOCKED
        if pursuit and failed and isinstance(self._command, GoTo):
            if pursuit.search:
                pursuit.search.give_up_goal()
            elif pursuit.approach.target_m is not None:
                pursuit.approach.doubt(pursuit.approach.target_m)
        self._command, self._rethink_at_s = Listen(), -math.inf

    def _choose(self, observation: Observation, placed: PlacedEstimate) -> Command | None:
        tracker, xy_m = self._tracker, observation.pose.xy_m
        if tracker.fault:
            return Stop(Ending.FAULT, tracker.fault)
        self._began_s = tracker.time_s if self._began_s is None else self._began_s
        track = self._chooser.update(observation.pose)
        if self._asker.awaits_answer(track):
            return None
        if track is None and self._pursuit:
            self._pursuit = None
            return Listen()
        if track is None or not track.belief.spots:
            waited = tracker.time_s - self._began_s > self.tuning.ask_after_s
            to_a_person = not self.labels or bool(set(self.labels) & set(VOICES))
            return (
                Ask()
                if self.may_ask and waited and to_a_person and self._asker.asks(None, xy_m, True)
                else None
            )
        if self._pursuit is None or self._pursuit.track is not track:
            self._pursuit, self._rethink_at_s = _Pursuit(track, self.tuning), -math.inf
            self._listened_at_m = xy_m
        if track.on_body:
            return Stop(Ending.ON_BODY, "the sound turns with the robot, so it is on the robot's own body")
        if isinstance(self._command, Turn):
            return None
        command = self._pursue(self._pursuit, observation, placed)
        waiting = isinstance(command or self._command, Listen)
        if self.may_ask and self._is_voice(track) and not isinstance(command, Stop | Turn):
            return Ask() if self._asker.asks(track, xy_m, waiting) else command
        return command

    def _pursue(self, pursuit: _Pursuit, observation: Observation, placed: PlacedEstimate) -> Command | None:
        track, pose, tuning = pursuit.track, observation.pose, self.tuning
        heard = track.latest.estimate.time_s == placed.estimate.time_s
        silent_s = self._tracker.time_s - track.last_heard_s
        if heard or placed.still:
            self._listened_at_m = pose.xy_m
        if heard:
            pursuit.search = None
            pursuit.turned &= placed.turned_rad > _TURNED_IN_WINDOW_RAD
        elif pursuit.search is None and silent_s > self._patience_s(track):
            pursuit.search, self._rethink_at_s = (
                Search(track.belief, tuning, self._rests_on(track)),
                -math.inf,
            )
        if pursuit.search is None and math.dist(pose.xy_m, self._listened_at_m) > tuning.silent_run_m:
            # The motors may be masking it. Only standing still tells.
            return Listen()
        is_news = track.belief.changes > pursuit.changes or (heard and not isinstance(self._command, GoTo))
        if observation.time_s < self._rethink_at_s and not is_news:
            return None
        self._rethink_at_s, pursuit.changes = observation.time_s + tuning.rethink_s, track.belief.changes
        if pursuit.search:
            return self._search(pursuit, pursuit.search, observation)
        pursuit.posterior = posterior = track.belief.posterior(
            observation.map, pose.xy_m, self._rests_on(track)
        )
        self._tracker.note_place(track, posterior)
        person_m = self._wanted.stand_off_m * self._is_voice(track)
        if pursuit.judge.is_still_there(posterior, track.reached_from, pose, person_m):
            return self._arrive(track, posterior, pose)
        listened_here = math.dist(track.belief.spots[-1].xy_m, pose.xy_m) < tuning.listened_within_m
        if listened_here and pursuit.judge.has_arrived(posterior, person_m, track.label == "alarm"):
            return self._finish(pursuit, posterior, pose, heard and placed.still)
        settling = pursuit.settling
        unsettled = listened_here and settling.is_needed(track, posterior)
        if pursuit.turned and (unsettled or track.tonality > 0.5):
            return Listen()
        left_m = pursuit.approach.path_m
        if (
            turn := settling.turn(track, posterior, pose.yaw_rad)
            if unsettled
            else settling.look_aside(track, posterior, pose, left_m)
        ):
            pursuit.turned = True
            return turn
        return self._approach(pursuit, posterior, observation, person_m, listened_here)

    def _finish(self, pursuit: _Pursuit, posterior: Posterior, pose: Pose, heard_standing: bool) -> Command:
        """Face the source, and hear it once more standing."""
        x_m, y_m = pose.to_local(posterior.source.xy_m)
        off_rad, spot = math.atan2(y_m, x_m), pursuit.track.belief.spots[-1]
        if abs(off_rad) > math.radians(self.tuning.facing_deg) and pursuit.faced_at is not spot:
            pursuit.faced_at = spot
            return Turn(off_rad)
        return self._arrive(pursuit.track, posterior, pose) if heard_standing else Listen()

    def _arrive(self, track: Track, posterior: Posterior, pose: Pose) -> Stop:
        track.reached_from, track.place = pose, posterior.source
        away_m = math.dist(pose.xy_m, posterior.source.xy_m)
        return Stop(
            Ending.ARRIVED, f"heard from several places, {_name(track)} is {away_m:.1f} m away", track.place
        )

    def _approach(
        self,
        pursuit: _Pursuit,
        posterior: Posterior,
        observation: Observation,
        person_m: float,
        listened: bool,
    ) -> Command | None:
        track, approach, tuning, xy_m = pursuit.track, pursuit.approach, self.tuning, observation.pose.xy_m
        approach.aim(posterior, xy_m, pursuit.judge.sounds_far())
        assert approach.target_m is not None
        if approach.is_near and approach.driven_near_m > tuning.longest_circling_m:
            if listened and pursuit.judge.is_near_enough(posterior):
                return self._arrive(track, posterior, observation.pose)
            return self._doubt(pursuit, posterior, xy_m, "it can get no nearer or surer")
        # In a pause, it waits wherever the source may be near, rather than drive past.
        may_be_here = posterior.within(approach.ring_m(person_m) + tuning.waits_within_m) > tuning.waits_above
        if may_be_here and not listened and not track.sounding:
            return Listen()
        ways = self._ways(observation, approach.target_m, bool(person_m))
        stand_m = approach.stand_m(observation.map, ways, track.belief.spots, person_m)
        is_here = stand_m is not None and math.dist(stand_m, xy_m) < tuning.least_goal_m
        if stand_m is None or (is_here and not approach.is_near):
            if ways.has_people:
                # The driver knows nothing of people, so the robot goes only as far as its own way leads.
                stand_m = nearest_cell(ways.grid, ways.reachable, approach.target_m)
                if math.dist(stand_m, xy_m) > tuning.least_step_m:
                    return self._go_to(ways.waypoint_m(stand_m), xy_m)
                if not track.sounding:
                    return Listen()
                return self._doubt(pursuit, posterior, xy_m, "somebody may be in the way")
            # The driver looks farther for a way, and says so if there is none.
            return self._go_to(nearest_free(observation.map, approach.target_m), xy_m)
        if is_here:
            approach.driven_near_m += tuning.standing_counts_m * track.sounding
            return Listen()
        return self._go_to(ways.waypoint_m(stand_m) if self._wanted.stand_off_m else stand_m, xy_m)

    def _doubt(self, pursuit: _Pursuit, posterior: Posterior, xy_m: np.ndarray, why: str) -> Command:
        """Try another target, or give up."""
        assert pursuit.approach.target_m is not None
        if self._tracker.time_s > pursuit.doubted_s + self.tuning.doubt_every_s:
            pursuit.doubts, pursuit.doubted_s = pursuit.doubts + 1, self._tracker.time_s
        if pursuit.doubts < self.tuning.most_doubts:
            pursuit.approach.doubt(pursuit.approach.target_m)
            return Listen()
        away_m = math.dist(xy_m, posterior.source.xy_m)
        reason = f"{_name(pursuit.track)} seems to be {away_m:.1f} m away; {why}"
        return Stop(Ending.UNREACHABLE, reason, posterior.source)

    def _search(self, pursuit: _Pursuit, search: Search, observation: Observation) -> Command | None:
        ways, xy_m = self._ways(observation), observation.pose.xy_m
        goal_m = search.next_goal_m(observation.map, ways, xy_m)
        if goal_m is None:
            reason = f"{_name(pursuit.track)} ended, and the robot has searched where it may have been"
            return Stop(Ending.SEARCHED, reason, self.source)
        return self._go_to(ways.waypoint_m(goal_m) if self._wanted.stand_off_m else goal_m, xy_m)

    def _ways(
        self, observation: Observation, target_m: np.ndarray | None = None, is_person: bool = False
    ) -> Ways:
        xy_m, track = observation.pose.xy_m, self.chosen_track
        # Somebody who faces away sounds far in most windows.
        spots = track.belief.spots[-self.tuning.recent_spots :] if track else []
        return Ways(
            observation.map,
            xy_m,
            self._wanted.stand_off_m,
            math.inf if target_m is None else math.dist(xy_m, target_m) + _WAYS_MARGIN_M,
            person_m=target_m if is_person else None,
            thing_m=None if is_person else target_m,
            wary=any(track.is_call and self._is_voice(track) for track in self._tracker.tracks),
            voices_m=self._other_voices_m(observation) if self._wanted.stand_off_m else (),
            caller_near=is_person and any(map(self._sounds_near, spots)),
        )

    def _sounds_near(self, spot: Spot) -> bool:
        return spot.reading.log_distance < math.log(self.tuning.near_voice_m)

    def _other_voices_m(self, observation: Observation) -> list[np.ndarray]:
        """The known places of talkers. That of one who has just been heard close by is worked out anew."""
        voices = [t for t in self._tracker.tracks if t is not self.chosen_track and self._is_voice(t)]
        for track in voices:
            spots = track.belief.spots
            if track.sounding and len(spots) > 1 and self._sounds_near(spots[-1]):
                self._tracker.note_place(
                    track, track.belief.posterior(observation.map, spots[-1].xy_m, reach_m=_VOICE_REACH_M)
                )
                break
        return [track.place.xy_m for track in voices if track.place]

    def _go_to(self, goal_m: np.ndarray, xy_m: np.ndarray) -> GoTo | None:
        slack_m = self.tuning.goal_slack_m + self.tuning.goal_slack_share * math.dist(goal_m, xy_m)
        if isinstance(self._command, GoTo) and math.dist(self._command.xy_m, goal_m) < slack_m:
            return None
        return GoTo(*goal_m.tolist())

    def _patience_s(self, track: Track) -> float:
        """How long a silence is still a pause."""
        return min(
            max(self.tuning.least_patience_s, 1.2 * (track.longest_pause_s or 0)), self.tuning.most_patience_s
        )

    def _is_voice(self, track: Track) -> bool:
        # A ringtone can be a little like a baby's cry, and has to be approached all the same.
        likeliest = track.labels.get(track.label, 0.0)
        return track.signature.probability_of(VOICES) >= max(self.tuning.least_voice, likeliest)

    def _rests_on(self, track: Track) -> Support:
        if self._is_voice(track):
            return Support.BODY if self._wanted.stand_off_m else Support.NOTHING
        if track.tonality > 0.5 and track.steadiness > _STEADY_SHARE:
            return Support.STEADY_TONE
        return Support.CEILING if track.label == "alarm" or track.tonality > 0.5 else Support.FURNITURE


def _name(track: Track) -> str:
    return "the sound" if track.label == UNNAMED else f"the sound ({track.label})"
