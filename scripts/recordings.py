"""A recording of a real server, and the model's run of its scenario."""
import json
import pathlib
import statistics
import subprocess

FOLDER = pathlib.Path(__file__).resolve().parent.parent / "recordings"
EXPIRY_CPU = "expire_cycle_cpu_milliseconds"


def simulate(ttlsim, scenario, *options):
    done = subprocess.run([ttlsim, "run", "-", "-o", "-", *options], input=json.dumps(scenario), text=True,
                          stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


def when(series, column, level, answer="t_s"):
    """The column `answer` at the moment that `column` first reaches `level`, or None."""
    before = None
    for reached, value in zip(series[column], series[answer]):
        if reached >= level:
            return value if before is None else value - (value - before[1]) * (reached - level) / (reached - before[0])
        before = reached, value
    return None


def as_recorded(scenario):
    """Unless it says otherwise, a recorded server had no save points and an empty backlog, and a client one connection."""
    server = scenario.get("server", {})
    server = {"version": server} if isinstance(server, str) else server
    return {**scenario, "server": {"save": "", "repl-backlog-used": 0, **server},
            "clients": {name: {"connections": 1, **client} for name, client in scenario.get("clients", {}).items()}}


class Recording:
    def __init__(self, path):
        self.name = path.stem
        self.file = json.loads(path.read_text())
        self.scenario, self.checks = as_recorded(self.file["scenario"]), self.file["checks"]

    @staticmethod
    def all_in(folder):
        return [Recording(path) for path in sorted(folder.rglob("*.json"))]

    def run(self, ttlsim, seed=1, **machine):
        return simulate(ttlsim, {**self.scenario, "seed": seed, "machine": {**self.scenario.get("machine", {}), **machine}})

    def cpu_ratio(self, result):
        """The real expiry cycle's time for a key, over the model's."""
        real = self.file["fit"]
        keys = min(real["expired_keys"], result["series"]["expired_keys"][-1])
        return real[EXPIRY_CPU] / real["expired_keys"] * keys / when(result["series"], "expired_keys", keys, EXPIRY_CPU)

    def slowdown(self, ttlsim, **machine):
        """How much slower than the profile the recording's machine was on that day; 1 where little expired."""
        slowdown = 1
        for _ in range(3 if "fit" in self.file else 0):
            slowdown *= self.cpu_ratio(self.run(ttlsim, slowdown=slowdown, **machine))
        return slowdown

    def figure(self, result, check):
        """What the model gives for one of the checks, or None for a moment that never comes."""
        series, column, zero = result["series"], check.get("of"), self.file["zero_s"]

        def since(start, moment):
            return None if moment is None else moment - zero - start

        def window():
            return [value for t, value in zip(series["t_s"], series[column]) if check["from_s"] <= t - zero <= check["to_s"]]

        match check["figure"]:
            case "at": return when(series, "t_s", zero + check["t_s"], column)
            case "mean": return statistics.mean(window())
            case "peak": return max(window())
            case "seconds_to_expire": return since(0, when(series, "expired_keys", column))
            case "seconds_until": return since(check["from_s"], when(series, column, check["level"]))
            case "first_accepted_s": return since(0, result["clients"][column]["first_accepted_s"])
            case name if "group" in check: return result["keys"][check["group"]][name]
            case name: return result["clients"][column][name] if column else result["summary"][name]
