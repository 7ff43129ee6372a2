"""Load `ner-mtl serve` on loopback, check every answer against tagging in this process, and print a table. Linux only.

Each row has a new server and distinct sentences. A connection sends its next request once it has the last answer.
"""

import argparse
import asyncio
import json
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import islice, pairwise

import numpy as np
import psutil
import uvloop
from usage import peak_megabytes

import ner_mtl
from ner_mtl.data.raw_text import RecordReader
from ner_mtl.text.tokens import tokenize


def distinct_sentences(files):
    seen = set()
    for record in RecordReader(files).read():
        tokens = tokenize(record.text)
        for first, end in pairwise([0, *tokens.sentence_ends]):
            sentence = record.text[tokens.starts[first] : tokens.ends[end - 1]]
            if end - first >= 4 and sentence not in seen:
                seen.add(sentence)
                yield sentence


def request(path, **fields):
    body = json.dumps(fields, ensure_ascii=False).encode()
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    return head.encode() + b"\r\n\r\n" + body


async def exchange(port, numbered_requests, answers):
    """A bare client, which leaves the cores to the server. An answer is its seconds, and its body if it is a 200."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    for number, data in numbered_requests:
        started = time.perf_counter()
        writer.write(data)
        head = await reader.readuntil(b"\r\n\r\n")
        body = await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
        answers[number] = time.perf_counter() - started, body if head.startswith(b"HTTP/1.1 200") else None
    writer.close()


async def load(port, requests, connections, beside=None):
    """`beside` is a request that one more connection repeats all the while."""
    shared, answers = enumerate(requests), {}
    repeated = iter(lambda: (0, beside) if beside and len(answers) < len(requests) else None, None)
    other, started = asyncio.create_task(exchange(port, repeated, {})), time.perf_counter()
    await asyncio.gather(*(exchange(port, shared, answers) for _ in range(connections)))
    seconds = time.perf_counter() - started
    await other
    return seconds, [answers[number] for number in range(len(requests))]


@contextmanager
def server(flags, workers):
    """Its port and its processes."""
    command = [sys.executable, "-m", "ner_mtl", "serve", "--port=0", f"--workers={workers}", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            port, parent = int(re.search(r":(\d+) ", process.stderr.readline())[1]), psutil.Process(process.pid)
            uvloop.run(load(port, [request("/tag", text="")], 1))
            processes = [parent, *parent.children()]
            while any([each.cpu_percent(0.2) for each in processes]):  # noqa: C419 (workers still starting)
                pass
            yield port, processes
        finally:
            process.terminate()
            sys.stderr.write(process.stderr.read())
    assert process.returncode == 0


def cpu_seconds(processes):
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def is_right(answer, doc):
    found = [tuple(entity.values()) for entity in answer["entities"]]
    return answer["text"] == doc.text and found == doc.entities


def measure(name, docs, connections, flags, workers, batch=0, beside=None):
    shares = [docs[first : first + (batch or 1)] for first in range(0, len(docs), batch or 1)]
    texts = ([doc.text for doc in share] for share in shares)
    requests = [request("/batch", texts=some) if batch else request("/tag", text=some[0]) for some in texts]
    with server(flags, workers) as (port, processes):
        cpu_before = cpu_seconds(processes)
        seconds, answers = uvloop.run(load(port, requests, connections, beside))
        cpu, megabytes = cpu_seconds(processes) - cpu_before, sum(peak_megabytes(process.pid) for process in processes)
    right = 0
    for share, (_, body) in zip(shares, answers, strict=True):
        if body:
            found = json.loads(body) if batch else [json.loads(body)]
            right += sum(is_right(*pair) for pair in zip(found, share, strict=True))
    latencies = np.percentile([1000 * seconds for seconds, _ in answers], [50, 99, 100])
    cells = [name, f"{len(docs):,}", f"{len(docs) - right:,}", f"{len(docs) / seconds:,.0f}"]
    cells += [" / ".join(f"{value:.1f}" for value in latencies), "" if beside else f"{1000 * cpu / len(docs):.2f}"]
    print("|", " | ".join([*cells, f"{megabytes:.0f}"]), "|", flush=True)
    return right == len(docs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", help="raw text, as for `ner-mtl tag`")
    parser.add_argument("--model")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--sentences", type=int, default=100_000)
    arguments = parser.parse_args()
    sentences = list(islice(distinct_sentences(arguments.files), arguments.sentences))
    docs, tenth = list(ner_mtl.load(arguments.model).pipe(sentences)), len(sentences) // 10
    large = request("/tag", text=" ".join(sentences[::-1])[:500_000])
    common = ([f"--model={arguments.model}"] if arguments.model else []), arguments.workers
    print(f"{len(docs):,} distinct sentences of {np.mean([len(text) for text in sentences]):.0f} characters\n")
    print("| Load | Sentences | Lost or wrong | Sentences a second | Latency, ms: median / 99% / worst ", end="")
    print("| Server CPU, ms a sentence | Peak MB |\n" + "|---" * 7 + "|")
    results = [
        measure("`/tag`, 64 connections", docs, 64, *common),
        measure("`/tag`, 1 connection", docs[:tenth], 1, *common),
        measure("`/tag`, 1 connection, beside 900 kB requests", docs[: tenth // 20], 1, *common, beside=large),
        measure("`/batch` of 100, 4 connections", docs[: 3 * tenth], 4, *common, batch=100),
    ]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
