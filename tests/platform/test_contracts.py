"""One contract for both buses, and one for both model back ends."""

import asyncio
import uuid
from contextlib import asynccontextmanager

import numpy as np
import pytest
from google.protobuf import text_format
from tritonclient.grpc import model_config_pb2

from sessionlens_common.analyser import Setting, Spoken, windows
from sessionlens_common.bus import Subscription, topics
from sessionlens_common.bus.kafka import KafkaBus
from sessionlens_common.bus.memory import MemoryBus
from sessionlens_common.errors import Unavailable
from sessionlens_common.events import TurnEvent
from sessionlens_common.onnx import OnnxBackend
from sessionlens_common.settings import Settings
from sessionlens_tagger.tagger import Tagger
from sessionlens_tagger.triton import TritonBackend
from sessionlens_tagger.triton_repository import export, served
from tests.support.sessions import TOLERANCE, fiction, second_bundle

EVENTS = [
    TurnEvent(session=f"{n % 3:032x}", index=n, revision=0, bundle="0" * 12, time=1.5)
    for n in range(20)
]


def depends_on_batch_mates(file):
    ids = np.random.default_rng(0).integers(1000, 9000, (4, 12))
    together = {"input_ids": ids, "focus": np.ones(ids.shape, np.float32)}
    first = {name: rows[:1] for name, rows in together.items()}
    batch, alone = OnnxBackend().run(file, [together, first])
    return not np.allclose(batch["logits"][:1], alone["logits"], atol=TOLERANCE)


@pytest.fixture(params=["memory", pytest.param("kafka", marks=pytest.mark.platform)])
def open_bus(request, monkeypatch):
    if request.param == "kafka":
        for name, value in request.getfixturevalue("broker").env.items():
            monkeypatch.setenv(name, value)

    @asynccontextmanager
    async def opened(*subscriptions):
        bus = MemoryBus()
        if request.param == "kafka":
            bus = KafkaBus(Settings())
            await topics.create(Settings(), {t for s in subscriptions for t in s.topics})
        for subscription in subscriptions:
            bus.subscribe(subscription)
        await bus.start()
        try:
            async with asyncio.timeout(90):
                yield bus
        finally:
            await bus.stop()

    return opened


async def test_each_service_gets_every_event_and_a_stuck_lane_blocks_no_other(open_bus):
    live, bulk = uuid.uuid4().hex, uuid.uuid4().hex
    batches, stuck, free = asyncio.Queue(), asyncio.Event(), asyncio.Event()
    finished = []

    def collector(name):
        return Subscription(name, [live], lambda events: batches.put((name, events)), batch=4)

    async def stall(events):
        stuck.set()
        await free.wait()
        finished.extend(events)

    async with open_bus(
        collector(live), collector("other" + live), Subscription(live, [bulk], stall)
    ) as bus:
        await bus.check()
        await bus.publish(bulk, EVENTS[:1])
        await stuck.wait()
        await bus.publish(live, EVENTS)
        got = set()
        while len(got) < 2 * len(EVENTS):
            name, events = await batches.get()
            assert len(events) <= 4
            got |= {(name, event) for event in events}
        assert {event for _, event in got} == set(EVENTS)
        asyncio.get_running_loop().call_later(0.3, free.set)
    assert finished == EVENTS[:1]  # stopping waited for the batch in hand


@pytest.mark.parametrize(
    "open_bus", [pytest.param("kafka", marks=pytest.mark.platform)], indirect=True
)
async def test_a_restarted_service_goes_on_from_what_it_had_handled(open_bus):
    name, got = uuid.uuid4().hex, asyncio.Queue()
    for event in EVENTS[0], EVENTS[3]:  # one session, and so one partition
        async with open_bus(Subscription(name, [name], got.put)) as bus:
            await bus.publish(name, [event])
            assert await got.get() == [event]


@pytest.fixture(params=["onnx", pytest.param("triton", marks=pytest.mark.platform)])
async def backend(request, starter):
    if request.param == "onnx":
        yield OnnxBackend()
    else:
        made = TritonBackend(request.getfixturevalue("triton").address, [starter])
        yield made
        await made.close()


async def test_a_turn_gets_the_same_tags_alone_or_in_a_batch_on_either_back_end(backend, starter):
    turns = [Spoken(n, t["speaker"], t["text"]) for n, t in enumerate(fiction()[1][:40])]
    tagger, reference = Tagger(starter, backend), Tagger(starter, OnnxBackend())
    batch = windows(Setting(), turns, tagger.before, tagger.after)
    for window, tags in zip(batch, await asyncio.to_thread(tagger.analyse, batch), strict=True):
        [alone] = reference.analyse([window])
        assert tags.codes == alone.codes
        assert tags.probabilities == pytest.approx(alone.probabilities, abs=TOLERANCE)


@pytest.mark.platform
async def test_a_bundle_that_triton_lacks_is_a_passing_fault_with_its_fix(triton, tmp_path):
    second = second_bundle(tmp_path)
    made = TritonBackend(triton.address, [second])
    with pytest.raises(Unavailable, match="export-triton"):
        await made.check()
    batch = windows(Setting(), [Spoken(0, "client", "Hello.")], 0, 0)
    with pytest.raises(Unavailable):
        await asyncio.to_thread(Tagger(second, made).analyse, batch)
    await made.close()


@pytest.mark.parametrize(
    ("runner", "gpu"), [("onnxruntime", False), ("onnxruntime", True), ("python", False)]
)
def test_the_repository_keeps_each_bundle_and_never_joins_int8_requests(
    starter, tmp_path, runner, gpu
):
    second = second_bundle(tmp_path)
    for bundle in (starter, second, second):
        export([bundle], tmp_path / "repository", runner, gpu)
    for model in served(starter):
        folder = tmp_path / "repository" / model.name
        config = text_format.Parse(
            (folder / "config.pbtxt").read_text(), model_config_pb2.ModelConfig()
        )
        assert config.backend == runner
        batched = runner == "python" or not depends_on_batch_mates(model.file)
        assert config.HasField("dynamic_batching") == batched
        assert (
            config.instance_group[0].kind == model_config_pb2.ModelInstanceGroup.KIND_GPU
        ) == gpu
        versions = {int(path.parent.name) for path in folder.glob("*/model.onnx")}
        assert versions == {int(bundle.version, 16) for bundle in (starter, second)}
