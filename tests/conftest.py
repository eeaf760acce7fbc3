pytest_plugins = ["tests.support.memcached", "tests.support.sites"]
