"""Intelligibility as a machine hears it: Whisper's word error rate through a body channel."""

import json
from functools import cache

import numpy as np

from bench.quality import contest, material, pages
from bench.quality.contest import PEERS, UNPROCESSED
from bench.quality.material import RATE, TALKERS
from bench.quality.places import WORK
from sottovoce import evaluation as ev
from sottovoce.evaluation.fingerprint import digest
from sottovoce.evaluation.workspace import Workspace

MODEL = "openai/whisper-base"
# Whisper hears 30 s at a time, and takes as long over a shorter clip.
PASSAGE_SECONDS = 29
METHODS = {"denoise": "auto", "Denoiser": "stream"} | {n: PEERS[n] for n in ("SpeexDSP", "RNNoise")}


def passage(talker):
    """As many whole sentences as fit."""
    sentences = list(material.recordings(f"talkers/{talker}").values())
    count = np.searchsorted(np.cumsum([len(s) for s in sentences]), PASSAGE_SECONDS * RATE)
    return np.concatenate(sentences[:count])


def recipes(originals):
    for seed, (talker, original) in enumerate(originals.items()):
        speech = ev.through_body(original, RATE, seed=100 + seed)
        others = tuple(name for name in TALKERS if name != talker)
        babble = material.loudspeaker("room_a", 40, others)
        yield material.noisy_scene(
            "A soft voice in babble at -5 dB", talker, speech, babble, -5, -30, seed
        )
        restaurant = material.field("restaurant")
        yield material.noisy_scene(
            "A loud voice in a restaurant at 0 dB", talker, speech, restaurant, 0, -10, seed
        )


@cache
def recogniser():
    from transformers import WhisperForConditionalGeneration, WhisperProcessor

    return WhisperProcessor.from_pretrained(MODEL), WhisperForConditionalGeneration.from_pretrained(
        MODEL
    )


def transcribe(clips):
    """Normalised transcripts, by greedy decoding. They are kept, since this is the slow part."""
    clips = [(0.5 * clip / np.abs(clip).max()).astype(np.float32) for clip in clips]
    kept = WORK / "whisper" / f"{digest(MODEL, [clip.tobytes() for clip in clips])}.json"
    if not kept.exists():
        processor, model = recogniser()
        inputs = processor(
            clips, sampling_rate=RATE, return_tensors="pt", return_attention_mask=True
        )
        tokens = model.generate(
            **inputs, language="en", task="transcribe", num_beams=1, max_length=154
        )
        texts = processor.batch_decode(tokens, skip_special_tokens=True)
        kept.write_text(json.dumps([processor.tokenizer.normalize(text) for text in texts]))
    return json.loads(kept.read_text())


def run():
    from jiwer import wer

    originals = {talker: passage(talker) for talker in TALKERS}
    scenes = material.written("whisper", list(recipes(originals)))
    results = contest.run("whisper", scenes, METHODS)
    outputs = Workspace(WORK / "whisper" / "report")
    truth = transcribe(originals.values())

    def error_rate(paths):
        bodies = [np.atleast_2d(material.read(path).T)[0] for path in paths]
        return 100 * wer(truth, transcribe(bodies))

    groups = [[scenes[row] for row in results.rows(name)] for name in results.conditions]
    clean = error_rate(scene.clean for scene in groups[0])
    rows = [["The clean body channel", *(clean for _ in groups)]]
    rows.append([UNPROCESSED, *(error_rate(scene.noisy for scene in group) for group in groups)])
    for method in METHODS:
        cleaned = ([outputs.audio_of(scene, method) for scene in group] for group in groups)
        rows.append([method, *map(error_rate, cleaned)])
    words = sum(len(text.split()) for text in truth)
    header = [f"Errors (%) in {words} words", *results.conditions]
    return {"whisper": pages.table(header, rows)}
