from support.harness import BUILD, MiB, device


def test_the_demo_peaks_with_its_largest_batch(run):
    row = device(run.unharmed(BUILD / "demo" / "train").report)
    assert row["allocated"]["peak"] == 6 * (24 + 48 + 8 * 10) * MiB
    assert row["reserved"]["current"] == 0
