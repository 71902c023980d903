"""Applications that keep a real server busy, for trying `ttlsim import` on. They need only Python's own library.

An activity is a generator. It yields a list of commands and gets their replies, or yields seconds to wait. Each starts
at random at its rate. The commands that are due go out together, over a few connections.
"""
import bisect
import heapq
import itertools
import random
import socket
import threading
import time


class Connection:
    def __init__(self, port, db=0):
        self.socket = socket.create_connection(("127.0.0.1", port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.replies = self.socket.makefile("rb")
        if db:
            self.call("SELECT", db)

    def send(self, commands):
        text = []
        for command in commands:
            text.append(f"*{len(command)}\r\n")
            text.extend(f"${len(word)}\r\n{word}\r\n" for word in map(str, command))
        self.socket.sendall("".join(text).encode())

    def receive(self):
        line = self.replies.readline()
        mark, rest = line[:1], line[1:-2].decode()
        if mark == b"$":
            return None if rest == "-1" else self.replies.read(int(rest) + 2)[:-2].decode()
        if mark == b"*":
            return None if rest == "-1" else [self.receive() for _ in range(int(rest))]
        if mark in (b"-", b"") and not rest.startswith("OOM"):
            raise RuntimeError(rest or "the server has gone")
        return int(rest) if mark == b":" else rest

    def call(self, *command):
        self.send([command])
        return self.receive()

    def info(self):
        return dict(line.split(":", 1) for line in self.call("INFO").splitlines() if ":" in line)


def zipf(count, exponent):
    """A function that draws an id; the popular ones are scattered."""
    sums = list(itertools.accumulate(rank ** -exponent for rank in range(1, count + 1)))
    return lambda: bisect.bisect(sums, random.random() * sums[-1]) * 7919 % 1_000_003


def token(length):
    return f"{random.getrandbits(4 * length):0{length}x}"


def now_ms():
    return int(time.time() * 1000)


class Application(threading.Thread):
    """A subclass has `ttls`, by the group that an import should make, and lists its `activities`: (rate, db, start)."""

    def __init__(self, port):
        super().__init__(daemon=True)
        self.port = port
        self.ttls = dict(self.ttls)
        self.stopped = threading.Event()

    def run(self):
        activities = self.activities()
        pools = {db: [Connection(self.port, db) for _ in range(4)] for db in {db for _, db, _ in activities}}
        serials = itertools.count()
        arrivals = [time.time()] * len(activities)
        waiting = []
        while not self.stopped.wait(0.004):
            now = time.time()
            ready = []
            for at, (rate, db, start) in enumerate(activities):
                while arrivals[at] < now:
                    arrivals[at] += random.expovariate(rate)
                    ready.append((start(), random.choice(pools[db]), None))
            while waiting and waiting[0][0] < now:
                ready.append((*heapq.heappop(waiting)[2:], None))
            while ready:
                sent, batches = [], {}
                for activity, connection, replies in ready:
                    try:
                        step = activity.send(replies)
                    except StopIteration:
                        continue
                    if isinstance(step, list):
                        batches.setdefault(connection, []).extend(step)
                        sent.append((activity, connection, step))
                    else:
                        heapq.heappush(waiting, (now + step, next(serials), activity, connection))
                for connection, commands in batches.items():
                    connection.send(commands)
                ready = [(activity, connection, [connection.receive() for _ in step])
                         for activity, connection, step in sent]


class Shop(Application):
    """A skewed cache with refill, sliding sessions, two limiters, locks, a queue, and carts with field TTLs."""

    ttls = {"product": 12, "session": 10}

    def activities(self):
        self.product_id = zipf(150_000, 0.9)
        self.caller = zipf(5000, 0.7)
        return [(1500, 0, self.product), (350, 0, self.session), (150, 0, self.window), (150, 0, self.counter),
                (50, 0, self.lock), (50, 0, self.produce), (60, 0, self.consume), (120, 0, self.cart)]

    def product(self):
        number = self.product_id()
        if (yield [("GET", f"product:{number}")]) == [None]:
            yield 0.01
            yield [("SET", f"product:{number}", "p" * (300 + number % 1500), "EX", self.ttls["product"])]

    def session(self):
        key = f"session:{random.randrange(8000) * 2654435761 % 2 ** 32:08x}"
        if (yield [("HGETALL", key)]) == [[]]:
            yield [("HSET", key, "user", token(16), "cart", "c" * 900, "seen", now_ms())]
        yield [("EXPIRE", key, self.ttls["session"])]

    def window(self):
        key, now = f"limit:{{u{self.caller()}}}:api", now_ms()
        yield [("MULTI",), ("ZREMRANGEBYSCORE", key, 0, now - 5000), ("ZADD", key, now, token(20)), ("ZCARD", key),
               ("EXPIRE", key, 5), ("EXEC",)]

    def counter(self):
        key = f"quota:{self.caller()}"
        if (yield [("INCR", key)]) == [1]:
            yield [("EXPIRE", key, 6)]

    def lock(self):
        key, owner = f"lock:order:{random.randrange(10 ** 6)}", token(16)
        if (yield [("SET", key, owner, "NX", "PX", 5000)]) == ["OK"] and random.random() < 0.95:
            yield 0.03
            yield [("EVAL", "if redis.call('get', KEYS[1]) == ARGV[1] then redis.call('del', KEYS[1]) end", 1, key, owner)]

    def produce(self):
        yield [("LPUSH", "queue:mail", "m" * 200)]

    def consume(self):
        yield [("RPOP", "queue:mail")]

    def cart(self):
        key, item = f"user:{random.randrange(300)}:cart", f"sku-{random.randrange(1000, 1400)}"
        yield [("HSET", key, item, "i" * 120), ("HEXPIRE", key, 8, "FIELDS", 1, item)]


class Platform(Application):
    """Other habits: ids first and in hash tags, scripts, MGET, jitter, new keys that never return, and two databases."""

    ttls = {"cache_article": 10, "visit": 8}

    def activities(self):
        self.article_id = zipf(60_000, 1.05)
        self.page_id = zipf(20_000, 0.8)
        loader = Connection(self.port)
        for number in range(6000):
            loader.call("HSET", f"account_{number}_settings", "plan", token(8), "theme", "t" * (20 + number % 200))
        return [(150, 0, self.articles), (8, 0, self.edit), (250, 0, self.page), (100, 2, self.visit), (200, 0, self.throttle),
                (150, 0, self.settings), (120, 2, self.seen), (60, 0, self.job), (80, 0, self.event), (80, 0, self.score)]

    def articles(self):
        keys = [f"cache.article.{self.article_id()}" for _ in range(6)]
        missing = [key for key, value in zip(keys, (yield [("MGET", *keys)])[0]) if value is None]
        if missing:
            yield 0.08
            yield [("SETEX", key, self.ttls["cache_article"] + random.randrange(self.ttls["cache_article"] // 2 + 1),
                    "a" * int(random.lognormvariate(6.8, 0.6))) for key in missing]

    def edit(self):
        yield [("UNLINK", f"cache.article.{self.article_id()}")]

    def page(self):
        key = f"{{site{self.page_id()}}}:render"
        if (yield [("HGETALL", key)]) == [[]]:
            blocks = [word for block in range(random.randrange(2, 12)) for word in (f"block{block}", "b" * 150)]
            yield [("HSET", key, *blocks), ("PEXPIRE", key, 9000)]

    def visit(self):
        key = f"{token(8)}-{token(4)}-{token(4)}-{token(4)}-{token(12)}:visit"
        yield [("SET", key, "v" * 1500, "EX", self.ttls["visit"])]
        while random.random() < 0.8:
            yield random.expovariate(1)
            yield [("GET", key), ("EXPIRE", key, self.ttls["visit"])]

    def throttle(self):
        script = "if redis.call('incr', KEYS[1]) == 1 then redis.call('expire', KEYS[1], 6) end"
        yield [("EVAL", script, 1, f"throttle/10.0.{random.randrange(3)}.{random.randrange(200)}/{int(time.time()) // 3}")]

    def settings(self):
        yield [("HGET", f"account_{random.randrange(6000)}_settings", "theme")]

    def seen(self):
        yield [("SET", f"seen:{token(24)}", 1, "NX", "EXAT", int(time.time()) + 12)]

    def job(self):
        number = token(10)
        yield [("HSET", f"job:{number}", "body", "j" * 2000, "tries", 0), ("RPUSH", "jobs", number)]
        yield 2 + random.random()
        yield [("BLPOP", "jobs", 1), ("HGETALL", f"job:{number}"), ("DEL", f"job:{number}")]

    def event(self):
        yield [("XADD", "events:audit", "MAXLEN", "~", 1000, "*", "what", "e" * 100)]

    def score(self):
        yield [("ZINCRBY", f"board:{random.randrange(4)}", 1, f"player{random.randrange(100, 200)}")]


APPLICATIONS = {"shop": Shop, "platform": Platform}
