"""The tuned values of the default policy: its belief, its driving and its stopping.

Most were chosen by studying simulated episodes of the validation split. The belief's weights were fitted
to about a hundred of those. None was tuned on a real robot.
"""

from dataclasses import dataclass
from typing import NamedTuple


class Weighing(NamedTuple):
    """How much one kind of evidence from each spot counts."""

    lasting: float  # the share of its weight that never fades
    per_db: float  # its log grows by this for each dB that the sound was louder there
    headings_power: float  # of the number of headings from which it was heard
    sharing_power: float  # each weight is divided by this power of their sum
    gain: float = 1.0  # on each weight, before that


@dataclass(frozen=True)
class Tuning:
    """To try other values, give `FusionPolicy` one of these, or set `tuning` in a subclass of it.

    A spot is a place where the robot listened. Weights and probabilities have no unit.
    """

    # Which track a source belongs to (tracking/tracker.py, track.py and signature.py).

    # The share of windows that have front and back exchanged, and how far a bearing may be off otherwise.
    mirrored_share: float = 0.25
    bearing_spread_deg: float = 4.0
    # How a track's bearing spreads: with the square root of the seconds, up to a limit, and with travel.
    wander_deg: float = 5.0
    most_wander_deg: float = 10.0
    parallax_deg_m: float = 25.0
    # The share of windows in which a track is heard from anywhere at all: standing, and more for each metre.
    jump_share: float = 0.02
    jump_share_m: float = 0.12
    # Timbres that agree by this much speak neither for nor against, and each 1 more adds this log-likelihood.
    neutral_timbre: float = 0.42
    timbre_weight: float = 7.0
    # Once the robot moves, a track takes no source whose timbre agrees less than the first of these. Its own
    # timbre learns only from those that agree more than the second.
    least_timbre: float = 0.3
    teaching_timbre: float = 0.5
    # Of two sources in a window whose timbres agree this much, a doubtful or much weaker one is an echo.
    echo_timbre: float = 0.6
    # Ears that stand still know bearings well. There likeness counts this much at most, except for a call.
    most_likeness_standing: float = 1.5
    # The sought track is this much likelier to be what is heard.
    sought_logs: float = 0.7
    # The weight of labels beside timbre, and the share of windows whose labels are wrong.
    label_weight: float = 0.3
    stray_labels: float = 0.15
    # A source that is this much louder than a track has lately been is probably another sound.
    louder_db: float = 10.0
    # A source starts a track if its log-likelihood for every other is under this.
    new_track_below: float = -1.0
    # A track is reported once the presences of its windows add up to this.
    confirming_windows: float = 2.4
    # A young track continues a silent one if their signatures' log-likelihood is over this.
    same_sound_above: float = 2.4
    # This is added to that if it begins just as the sought track falls silent, and there is no timbre.
    taking_over: float = 2.5

    # What turns on the spot tell (tracking/turns.py), as log-likelihood ratios.

    fixed_above: float = 2.5
    on_body_above: float = 4.0
    swap_suspected_above: float = 1.2
    swapped_above: float = 5.0

    # What one spot's windows tell (tracking/spot.py).

    # Windows that are heard within this distance of the newest spot belong to it.
    spot_radius_m: float = 0.3
    # Windows within one such bin of the heading are averaged, over about this many windows.
    heading_bin_deg: float = 30.0
    windows_averaged: int = 8
    most_headings: int = 4  # more add nothing
    # How far a bearing may be off, beyond the network's own doubt: in sight, and round a corner.
    in_sight_spread_deg: float = 4.0
    hidden_spread_deg: float = 14.0
    # The share of a bearing's probability that is moved to its mirror image, in front or behind.
    belief_mirrored_share: float = 0.1
    tone_mirrored_share: float = 0.45
    tone_stray_bearings: float = 0.25  # one frequency fits several delays between the ears
    ceiling_over_ears_m: float = 1.2
    # The shares of windows whose bearing, or whose distance, is an echo's or another sound's.
    stray_bearings: float = 0.06
    stray_distances: float = 0.1
    # A source is seldom at the very height of the ears, so coming nearer than this changes little.
    nearest_m: float = 0.3

    # How the spots add up to a belief (tracking/belief.py).

    # All of the most recent spots are kept. Older ones are thinned to this spacing, and to this number.
    recent_spots: int = 8
    old_spots: int = 28
    old_spacing_m: float = 0.55
    # The rest of this group gave the true source the highest likelihood in 131 validation episodes.
    # A spot counts by this power of its number of windows, over this power of the number of spots round it.
    windows_power: float = 0.48
    crowding_power: float = 0.20
    # Its weight fades with this time constant, so that the belief can follow a source that moves.
    memory_s: float = 20.1
    bearings: Weighing = Weighing(0.36, 0.078, 0.36, 0.0)
    levels: Weighing = Weighing(0.23, 0.069, 0.0, 0.45)
    distances: Weighing = Weighing(0.16, 0.005, 0.0, 0.46)
    beep_gains: tuple[float, float, float] = (1.87, 1.28, 0.97)  # of those three, for an alarm
    # A bearing's weight for a cell 1 m off, in sight and round a corner. It falls by this power of distance.
    in_sight_weight: float = 0.74
    hidden_weight: float = 0.75
    far_bearing_power: float = 0.66
    level_change_weight: float = 0.33
    distance_change_weight: float = 0.69
    distance_weight: float = 1.35
    # For each factor of e in distance: how much the level falls, where the open air has 8.7, and how much
    # the log of the heard distance rises.
    level_slope_db: float = 5.2
    distance_slope: float = 0.93
    # The log of how much likelier a cell is, by what the map has there. All but the first are for a source
    # that stands on something, and the last two for a voice.
    wall_logs: float = -0.62
    furniture_logs: float = 0.99
    bare_floor_logs: float = -1.23
    body_logs: float = 1.40
    person_logs: float = 3.32
    # The same for the ceiling against any other height, for an alarm.
    ceiling_logs: float = 0.93
    # The same by where the cell lies from the robot: in sight, for a power of its distance, and for a metre.
    in_sight_logs: float = -0.19
    far_power: float = 0.47
    far_logs_m: float = -0.089
    # The three for a tone that never pauses. These were chosen in two simulated rooms, and not fitted.
    steady_tone_weighings: tuple[Weighing, Weighing, Weighing] = (
        Weighing(0.3, 0.1, 0.5, 0.0, 0.4),
        Weighing(1.0, 0.05, 0.0, 0.0, 2.2),
        Weighing(0.2, 0.0, 0.0, 0.0, 0.01),
    )
    steady_tone_logs_m: float = -0.8  # for each metre by which the way there is longer than a straight line
    # A track's place is known once the belief's spread round it is under this.
    known_within_m: float = 1.5

    # Choosing a track (policies/choosing.py).

    # A track's score rises by 1 for this much level, and falls by 1 for this much silence, and this much age.
    choice_level_db: float = 10.0
    choice_silence_s: float = 20.0
    choice_age_s: float = 15.0
    choice_offset: float = 6.0
    # It rises by this much if it is surely a call, or surely from the direction that the goal gives.
    choice_label_weight: float = 4.0
    # For this long, a track that scores this much more takes the place of the chosen one.
    choosing_s: float = 10.0
    switch_margin: float = 1.0
    # A track has a label that the goal names if it is at least this probable.
    least_label: float = 0.25
    mistaken_share: float = 0.3  # of a label that it is often mistaken for, as a ringtone is for music
    # It comes from the goal's direction if this share of its bearing lies within this angle of that.
    least_toward_share: float = 0.1
    toward_spread_deg: float = 35.0
    # A sound that is no call stands out only if it lasts this long, and is heard in this many windows.
    lasting_s: float = 1.0
    lasting_windows: float = 6.0
    # If its signature is this like a background sound's, it must also be this much louder.
    like_background_above: float = 1.5
    above_background_db: float = 4.0
    # Once the tracker has listened for this long, a seek waits this long before it goes to the background.
    home_known_s: float = 10.0
    news_wait_s: float = 9.0
    # A track is taken for a person if the labels of voices add up to this, and no other label is likelier.
    least_voice: float = 0.2

    # The turns at the start, which tell front from back (policies/settling.py).

    # They end once this much of the belief lies within the angle, of this cosine, of the likeliest bearing.
    settled_probability: float = 0.8
    settled_cosine: float = 0.7
    most_settling_turns: int = 2
    most_checking_turns: int = 7  # while the sound may be on the body, or the ears swapped
    least_settling_turn_deg: float = 30.0
    most_settling_turn_deg: float = 60.0

    # On the way to a tone it turns aside by this angle to listen, each time that it has driven this far plus
    # this share of the way left.
    look_aside_deg: float = 70.0
    look_every_m: float = 0.6
    look_every_share: float = 0.35

    # Driving (policies/fusion.py and approach.py).

    # The belief is worked out this often on the way, and at once after a window from a new place or heading.
    rethink_s: float = 1.0
    # After driving this far with nothing heard, the robot stands to listen.
    silent_run_m: float = 1.5
    # The target is the cell with the largest probability x (distance + offset) ** power.
    far_offset_m: float = 0.5
    target_power: float = 0.5
    # That is multiplied by the share of the belief that lies within about this angle of the same way.
    same_way_deg: float = 40.0
    # It passes over the nearest cells that hold this share of the belief. While the sound seems far, cells
    # within `approach_m` keep only the second share of their probability.
    passed_share: float = 0.3
    far_sounding_share: float = 0.2
    # A distant target is kept while it is worth this share of the best cell.
    kept_target_share: float = 0.4
    # Cells within this radius of one of the last few blocked goals keep only this share of their worth.
    blocked_goals: int = 8
    blocked_radius_m: float = 1.0
    blocked_share: float = 0.05
    # A goal counts as blocked, too, if it moved the robot less than this.
    stuck_m: float = 0.02
    # A new goal is sent only if it differs from the last by this distance, plus this share of the way left.
    goal_slack_m: float = 0.1
    goal_slack_share: float = 0.05
    # The approach begins this near the target, if the path is no longer than factor x straight line + slack.
    approach_m: float = 2.2
    detour_factor: float = 1.2
    detour_slack_m: float = 0.3
    # The approach circles the target at this distance, in steps of this angle.
    stand_off_m: float = 0.6
    orbit_step_deg: float = 60.0
    # Beside a person it takes steps of this angle, and stays within this angle of the side that it came from.
    person_step_deg: float = 35.0
    person_arc_deg: float = 60.0
    # There it also keeps this far from all obstacles, since a person by a wall looks like part of the wall.
    voice_clearance_m: float = 0.6
    # Another voice is placed on the map, to keep clear of it, once it sounds this near.
    near_voice_m: float = 2.5
    # It listens next at least this far from the last spot, and does not set off for a nearer goal than this.
    least_step_m: float = 0.4
    least_goal_m: float = 0.2
    # It counts as having listened where it is within this distance of the last spot.
    listened_within_m: float = 0.5
    # In a pause it waits, once this much of the belief lies within its distance of approach plus this.
    waits_above: float = 0.35
    waits_within_m: float = 0.5
    # After driving this far round a target that moves less than this, it doubts the target. It gives up at
    # this number of doubts.
    longest_circling_m: float = 5.0
    standing_counts_m: float = 0.3  # as driving, for each window that it hears with no better place to go
    same_target_m: float = 1.2
    most_doubts: int = 3
    doubt_every_s: float = 8.0  # doubts that come sooner count as one
    # Before it stops, the robot turns to face the source if that is farther off than this.
    facing_deg: float = 25.0

    # Searching and asking (policies/search.py and asking.py).

    # A silence ends a sound once it is longer than the sound's own pauses, within these bounds.
    least_patience_s: float = 10.0
    most_patience_s: float = 14.0
    # A place has been searched once it has been in sight within this distance.
    sight_m: float = 2.7
    # The belief is raised to this power, which widens it.
    search_power: float = 0.55
    # The next goal has the most belief within this distance, over the way there plus this offset.
    search_patch_m: float = 1.0
    search_offset_m: float = 3.0
    # The search ends when less than this share of the belief is left, or after this distance.
    searched_below: float = 0.015
    longest_search_m: float = 40.0
    # It asks after this much silence, if it has nowhere to go or has driven this far since it last heard or
    # asked. It waits this long for an answer to begin, and asks this often at one place at most.
    ask_after_s: float = 2.5
    ask_every_m: float = 2.0
    answer_wait_s: float = 2.5
    most_unanswered: int = 2

    # What a watch answers (policies/alerts.py).

    # A track must have this many windows, and its label this probability.
    alert_windows: float = 5.0
    alert_label: float = 0.6
    # It needs these if it comes from where a background sound is, and is hardly louder.
    sure_alert_windows: float = 10.0
    sure_alert_label: float = 0.8
    # A sound that was answered is not answered again until it has been silent for this long.
    answered_for_s: float = 20.0
    # A sound of unknown place is ignored if this much of its belief lies in ignored zones.
    ignored_above: float = 0.15

    # Stopping (policies/stopping.py).

    # The robot has arrived within this distance. The benchmark's success needs 1 m.
    arrival_m: float = 0.9
    # At a person it adds the stand-off, less this. That makes 1.4 m by default, and success needs 1.5 m.
    person_margin_m: float = 0.2
    # No rule holds until two spots lie this far apart.
    least_travel_m: float = 0.4
    # A spot "sounds near" if the network's distance there is under this.
    sounds_near_m: float = 2.4
    # The rule of conviction: this much of the belief lies within `arrival_m`, and this much of the belief
    # from motion alone lies within `near_m`. If it does not sound near, that must hold at this many spots.
    arrival_probability: float = 0.7
    confirming_slack: float = 0.12  # less, at a spot where the rule has held before
    # The source must also have been heard from sides that lie this far apart.
    parallax_deg: float = 65.0
    person_parallax_deg: float = 30.0
    # At a steady tone, it takes this much parallax, and this much of the belief.
    steady_parallax_deg: float = 150.0
    steady_probability: float = 0.92
    # At a person, and where only the edge of its furniture is within reach and the source is this much
    # farther, it takes this much of the belief. The edge takes this much more parallax too.
    edge_from_m: float = 0.3
    edge_probability: float = 0.82
    edge_parallax_deg: float = 22.0
    near_m: float = 1.2
    motion_probability: float = 0.5
    circled_spots: int = 2
    # Where it can get no nearer or surer, it is enough that this much of the belief lies this much farther.
    last_resort_probability: float = 0.75
    last_resort_m: float = 0.45
    # No rule holds where the network's distance is over this.
    sounds_far_m: float = 4.2
    # No rule holds where the sound is this much quieter than at an earlier spot.
    quieter_db: float = 8.0
    # Nor does one hold for an alarm that is not this much louder than it was this far away.
    grown_db: float = 2.0
    steady_grown_db: float = 9.0  # the same for a steady tone, since its level is all that there is
    grown_over_m: float = 1.7
    # The rule of hovering: this many spots in a row lie within this distance of their median, and this much
    # of the belief lay within `near_m`, both on average and at the last of them.
    hovered_spots: int = 10
    hovered_within_m: float = 0.8
    hovered_probability: float = 0.45
    # The rule of a steep rise: it compares the newest spot with one of this many last spots, at a distance in
    # this range. It was made with the responses of the Aachen booth, a test room, in view.
    rise_spots: int = 6
    shortest_rise_m: float = 0.7
    longest_rise_m: float = 1.3
