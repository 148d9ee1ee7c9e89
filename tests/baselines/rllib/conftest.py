import pytest


@pytest.fixture(scope="module")
def local_ray():
    import ray

    from craftworld_baselines.rllib.ray_glue.cluster import start_local

    start_local(cpus=0)
    yield
    ray.shutdown()
