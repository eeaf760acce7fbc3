pytest_plugins = ["tests.support.memcached"]
