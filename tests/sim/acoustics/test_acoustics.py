import math

import numpy as np
import pyroomacoustics as pra
import pytest
import shapely
from scipy import signal

from soundseek.geometry import Pose
from soundseek.hearing.features import RATE_HZ
from soundseek_sim.acoustics import Source, trace
from soundseek_sim.acoustics.synthesis import LATENCY_SAMPLES
from soundseek_sim.heads import parametric_head
from soundseek_sim.heads.head import DIRECTIONS, FREQUENCIES_HZ, tabled_head
from soundseek_sim.materials import UPHOLSTERY, Finish, material
from soundseek_sim.scenes.plan import Block, raise_plan

EARS_M = 1.25


def building(floor, absorption, scattering=0.5, ceiling_m=3.0, blocks=()):
    surface = material("surface", [absorption], [scattering])
    return raise_plan("test", floor, blocks, Finish(surface, surface, (surface,)), ceiling_m)


def two_rooms(door_m, absorption=0.2):
    rooms = [shapely.box(0, 0, 4, 4), shapely.box(4.1, 0, 8, 4), shapely.box(3.9, 0.5, 4.2, 0.5 + door_m)]
    return building(shapely.union_all(rooms if door_m else rooms[:2]), absorption)


def microphones(spacing_m=0.0):
    """Two bare microphones, with no head between them."""
    delays_s = DIRECTIONS[:, 1:2] * [-1, 1] * spacing_m / 2 / 343
    return tabled_head("bare", np.ones((len(DIRECTIONS), 2, len(FREQUENCIES_HZ))), delays_s, 0.0)


def octave(response, centre_hz):
    band = signal.butter(4, [centre_hz / 2**0.5, centre_hz * 2**0.5], "band", fs=RATE_HZ, output="sos")
    return signal.sosfilt(band, np.pad(response, [(0, 0), (0, 2000)]))


def octave_db(response, centre_hz):
    return 10 * np.log10(
        np.sum(octave(response, centre_hz) ** 2) / np.sum(octave(np.ones((2, 1)), centre_hz) ** 2)
    )


@pytest.mark.parametrize("distance_m", [0.3, 1, 2, 8])
def test_free_field_follows_the_inverse_distance_law(distance_m):
    acoustics = trace(building(shapely.box(0, 0, 12, 4), 1.0), Source(1, 2, EARS_M))
    response = acoustics.response(Pose(1 + distance_m, 2), microphones())
    assert octave_db(response, 500) == pytest.approx(-20 * math.log10(distance_m), abs=0.1)
    assert np.abs(response[0]).argmax() - LATENCY_SAMPLES == round(distance_m / 343 * RATE_HZ)
    energy_db, peak_db = acoustics.levels_db(np.array([1 + distance_m, 2]))
    assert [energy_db, peak_db] == pytest.approx([-20 * math.log10(distance_m)] * 2, abs=0.6)


def test_air_takes_what_iso_9613_says():
    acoustics = trace(building(shapely.box(0, 0, 52, 4), 1.0), Source(1, 2, EARS_M))
    spectrum = np.abs(np.fft.rfft(acoustics.response(Pose(51, 2), microphones())[0], RATE_HZ))
    assert 20 * np.log10(spectrum[8000] * 50) == pytest.approx(-5.2, abs=0.3)


@pytest.mark.parametrize("azimuth_deg", [-70, -25, 10, 45, 140])
def test_delay_between_the_ears_is_woodworths(azimuth_deg):
    acoustics = trace(building(shapely.box(0, 0, 12, 4), 1.0), Source(10, 2, EARS_M))
    head = parametric_head(0.175, ear_azimuth_rad=math.pi / 2)
    left, right = signal.resample_poly(
        octave(acoustics.response(Pose(2, 2, -math.radians(azimuth_deg)), head), 8000), 8, 1, axis=1
    )
    envelope = np.abs(signal.hilbert(signal.correlate(right, left)))
    lateral = math.asin(math.sin(math.radians(azimuth_deg)))
    delay_s = (envelope.argmax() - len(left) + 1) / 8 / RATE_HZ
    assert delay_s == pytest.approx(0.0875 / 343 * (lateral + math.sin(lateral)), abs=30e-6)
    assert (left.std() > right.std()) == (azimuth_deg > 0)


@pytest.mark.parametrize(
    ("size_m", "absorption"), [((6, 5, 3), 0.15), ((4, 3.5, 2.6), 0.25), ((9, 7, 4.5), 0.25)]
)
def test_reverberation_time_is_eyrings(size_m, absorption):
    x, y, z = size_m
    acoustics = trace(building(shapely.box(0, 0, x, y), absorption, 0.7, z), Source(1, 1.2, 1.5))
    responses = [acoustics.response(Pose(x - 1, y * part), microphones()) for part in (0.3, 0.55, 0.8)]
    measured_s = np.mean(
        [pra.experimental.measure_rt60(octave(r, 1000)[0], RATE_HZ, decay_db=25) for r in responses]
    )
    eyring_s = 0.161 * x * y * z / (-2 * (x * y + y * z + x * z) * math.log(1 - absorption))
    assert measured_s == pytest.approx(eyring_s, rel=0.1)


def test_reverberant_level_follows_the_room_constant_in_label_and_audio():
    acoustics = trace(building(shapely.box(0, 0, 6, 5), 0.15), Source(1.5, 2, 1.5))
    expected_db = 10 * math.log10(1 / 3**2 + 16 * math.pi * 0.85 / (126 * 0.15))
    poses = [Pose(4.5, y) for y in np.linspace(1.5, 2.5, 5)]
    assert np.mean([octave_db(acoustics.response(p, microphones()), 1000) for p in poses]) == pytest.approx(
        expected_db, abs=1
    )
    assert acoustics.levels_db(poses[2].xy_m)[0] == pytest.approx(expected_db, abs=1)


def test_early_reflections_are_those_of_pyroomacoustics():
    source_m, ears_m = [1.3, 3.1, 1.7], np.array([4.4, 1.6, EARS_M])
    room = pra.ShoeBox([6, 5, 3], materials=pra.Material(0.3), max_order=2, air_absorption=False)
    room.add_source(source_m).add_microphone(ears_m).image_source_model()
    offsets_m = room.sources[0].images.T - ears_m
    lengths_m = np.linalg.norm(offsets_m, axis=1)
    levels_db = 20 * np.log10(room.sources[0].damping[0] / lengths_m)
    arrivals = trace(building(shapely.box(0, 0, 6, 5), 0.3, 0.0001), Source(*source_m)).arrivals(
        ears_m[None, :2]
    )[0]
    ours, theirs = np.argsort(arrivals["early_m"]), np.argsort(lengths_m)[:24]
    assert arrivals["early_m"][ours] == pytest.approx(lengths_m[theirs], abs=0.002)
    assert arrivals["early_db"][ours, 1] == pytest.approx(levels_db[theirs], abs=0.05)
    assert arrivals["early_directions"][ours] == pytest.approx(
        offsets_m[theirs] / lengths_m[theirs, None], abs=0.002
    )


def test_tail_has_the_coherence_of_a_diffuse_field():
    acoustics = trace(building(shapely.box(0, 0, 6, 5), 0.08), Source(1, 1.2, 1.5))
    poses = [Pose(x, 3, x) for x in np.linspace(3, 5, 8)]
    left, right = np.hstack([acoustics.response(pose, microphones(0.17))[:, 3000:9000] for pose in poses])
    frequencies_hz, cross = signal.csd(left, right, RATE_HZ, nperseg=256)
    coherence = cross.real / signal.welch(left, RATE_HZ, nperseg=256)[1]
    assert np.abs(coherence - np.sinc(2 * frequencies_hz * 0.17 / 343))[2:60].mean() < 0.07


def test_sealed_wall_is_silent():
    acoustics = trace(two_rooms(0), Source(3.7, 2, EARS_M))
    for x_m in (4.3, 5, 7.5):
        assert not acoustics.response(Pose(x_m, 2), parametric_head()).any()
        assert max(acoustics.levels_db(np.array([x_m, 2]))) <= -200


def test_sound_bends_through_a_door_as_maekawa_measured():
    arrivals = trace(two_rooms(1, absorption=1.0), Source(2, 3, EARS_M)).arrivals(np.array([[6.1, 3]]))[0]
    assert math.degrees(math.atan2(*arrivals["early_directions"][0, 1::-1])) == pytest.approx(-143, abs=5)
    assert arrivals["early_m"][0] == pytest.approx(5.1, abs=0.2)
    # His chart has 13 dB at a Fresnel number of 1, and 23 dB at 10. The detour is 1 m.
    screening_db = -arrivals["early_db"][0].astype(float) - 20 * math.log10(5.1)
    assert np.interp(np.log([171.5, 1715]), np.log(125 * 2.0 ** np.arange(8)), screening_db) == pytest.approx(
        [13, 23], abs=1.5
    )


def test_sound_comes_over_a_sofa_and_loses_its_highs():
    scene = building(
        shapely.box(0, 0, 6, 4), 1.0, blocks=[Block(shapely.box(2, 0.5, 2.4, 3.5), 1.0, UPHOLSTERY)]
    )
    arrivals = trace(scene, Source(1.5, 2, 0.2)).arrivals(np.array([[5.0, 2]]))[0]
    assert arrivals["early_m"][0] == pytest.approx(math.hypot(0.5, 0.8) + math.hypot(3, 0.25), abs=0.08)
    assert arrivals["early_db"][0, 5] < arrivals["early_db"][0, 0] - 10


def test_directive_source_is_dull_from_behind():
    acoustics = trace(building(shapely.box(0, 0, 6, 4), 1.0), Source(3, 2, EARS_M, 0.0, directivity=1.0))
    ahead, behind = acoustics.arrivals(np.array([[5.0, 2], [1, 2]]))["early_db"][:, 0]
    assert (ahead - behind)[[0, 3, 6]] == pytest.approx([0.9, 6.0, 18.4], abs=0.1)


def test_near_source_widens_the_level_difference():
    acoustics = trace(building(shapely.box(0, 0, 6, 6), 1.0), Source(3, 5, EARS_M))
    near, far = (octave(acoustics.response(Pose(3, y), parametric_head()), 250).std(axis=1) for y in (4.7, 1))
    assert 20 * np.log10(near[0] / near[1]) > 20 * np.log10(far[0] / far[1]) + 4


def test_same_seed_gives_the_same_response():
    first, second, other = (
        trace(two_rooms(1), Source(2, 3, 1), seed).response(Pose(6, 2), microphones()) for seed in (1, 1, 2)
    )
    assert np.array_equal(first, second)
    assert not np.array_equal(first, other)
