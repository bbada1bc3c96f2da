from argparse import ArgumentParser, Namespace

from faunabench.cli.options import add_output, add_seed, positive
from faunabench.common.errors import InputError
from faunabench.data.simulate import simulate
from faunabench.data.simulated.arena import Arena
from faunabench.data.simulated.crossing import Crossing
from faunabench.data.simulated.pen import Pen

_SCENES = {"pen": Pen, "crossing": Crossing, "arena": Arena}
_ARENA = {
    "width": "of a frame, in pixels",
    "jumps": "of an average wasp, in a video",
    "marks": "the contrast of each wasp's own spots, in grey levels; also of coats in a crossing",
}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--scene", choices=list(_SCENES), default="pen", help="default: pen")
    for option, default in (("--videos", 6), ("--frames", 200), ("--animals", 8)):
        parser.add_argument(
            option, type=positive, default=default, metavar="N", help="default: %(default)s"
        )
    parser.add_argument("--truth-only", action="store_true", help="write no video")
    arena = parser.add_argument_group("arena")
    for name, meaning in _ARENA.items():
        summary = f"{meaning}; default: {getattr(Arena, name):g}"
        arena.add_argument(f"--{name}", type=positive, metavar="N", help=summary)
    add_seed(parser)
    add_output(parser)


def run(args: Namespace) -> None:
    given = {name: getattr(args, name) for name in _ARENA if getattr(args, name)}
    for name in given:
        if not hasattr(_SCENES[args.scene], name):
            raise InputError(f"--{name} is for --scene arena")
    if not 320 <= given.get("width", 320) <= 7680:
        raise InputError("--width must be from 320 to 7680")
    scene = _SCENES[args.scene](**given)
    film = not args.truth_only
    simulate(args.output, args.videos, args.frames, args.animals, args.seed, scene, film)
