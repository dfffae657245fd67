import math

import shapely
import soundfile
from simple_policies import QUITTER

from soundseek.geometry import Pose
from soundseek.hearing.features import RATE_HZ
from soundseek_sim.acoustics import Source, trace
from soundseek_sim.heads import parametric_head
from soundseek_sim.materials import Finish, material
from soundseek_sim.scenes.plan import raise_plan


def test_far_responses_bring_no_arrival(command, tmp_path):
    """Responses of a head in the open, 2 and 3 m from the source."""
    head, rows = parametric_head(), ["file,room,azimuth_deg,distance_m"]
    foam = material("foam", [1.0], [0.0])
    scene = raise_plan("open", shapely.box(-5, -5, 5, 5), finish=Finish(foam, foam, (foam,)))
    acoustics = trace(scene, Source(0, 0, 1.25))
    for distance_m, azimuth_deg in [(3, 0), *((2, azimuth_deg) for azimuth_deg in range(-90, 91, 10))]:
        response = acoustics.response(Pose(-distance_m, 0, -math.radians(azimuth_deg)), head)
        soundfile.write(tmp_path / f"{len(rows)}.wav", response.T, RATE_HZ, "FLOAT")
        rows.append(f"{len(rows)}.wav,open,{azimuth_deg},{distance_m}")
    (tmp_path / "index.csv").write_text("\n".join(rows))
    _, [turning, approach], _ = command("bench", "stopping", tmp_path)
    assert (turning["arrivals"], turning["facing_within_30_deg"]) == (0, 1)
    assert approach["arrivals_by_distance_m"] == {"3": 0, "2": 0}
    _, [turning, approach], _ = command("bench", "stopping", tmp_path, "--policy", QUITTER)
    assert (turning["arrivals"], approach["arrivals_by_distance_m"]["3"]) == (1, 1)
