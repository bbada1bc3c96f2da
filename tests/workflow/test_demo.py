def test_a_git_url_installs_what_the_wheel_holds(installed, tmp_path):
    run(sys.executable, "-m", "venv", tmp_path / "env")
    run(tmp_path / "env/bin/pip", "install", "--no-compile", "--no-deps", f"git+file://{ROOT}")
    [home] = tmp_path.glob("env/lib/*/site-packages")
    with zipfile.ZipFile(installed[1]) as wheel:
        names = [name for name in wheel.namelist() if name.startswith("faunabench/")]
    assert "faunabench/template/Snakefile" in names and all((home / n).is_file() for n in names)


def test_opencv_needs_no_libgl_and_boxmot_can_be_added(installed, tmp_path):
    programs, wheel = installed
    script = "import cv2; cv2.SIFT_create(); print(open('/proc/self/maps').read())"
    loaded = run(programs / "python", "-c", script)
    assert "cv2.abi3.so" in loaded and "libGL" not in loaded

    faunabench, pen = programs / "faunabench", tmp_path / "pen"
    run(faunabench, "simulate", "--videos=1", "--frames=5", "-o", pen)
    track = faunabench, "track", pen, "--oracle", "--tracker=boxmot:ocsort", "-o", tmp_path / "out"
    assert "needs boxmot" in subprocess.run(track, capture_output=True, text=True).stderr
    run(programs / "pip", "install", *PINNED, f"{wheel}[boxmot]")
    alone = "--no-deps", "--ignore-requires-python"
    run(programs / "pip", "install", *alone, "-r", ROOT / "envs/boxmot.txt")
    run(*track)
