"""A profile as plain dictionaries, to compare with `pytest.approx`."""


def seconds(profile):
    return {(region.kind, region.name): region.seconds for region in profile.regions}


def counters(profile, region=""):
    return {counter.name: counter.value for counter in profile.counters if counter.region == region}


def region(profile, name):
    [found] = (region for region in profile.regions if region.name == name)
    return found
