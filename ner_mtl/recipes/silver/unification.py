"""One annotation from the general model's and the vocabulary's."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from ner_mtl.document import Offsets
from ner_mtl.gazetteer.variants import form_words
from ner_mtl.morphology.lexicon import Lexicon
from ner_mtl.recipes.silver.annotation import Mention

# A name's usual label has this share of its mentions.
_USUAL_SHARE = 2 / 3
# The general model's label stands against the usual one if it is this sure: Владимир is a man and a town.
_CERTAIN = 0.95

# A match: its start and end in characters, its entry's label, and whether it is doubtful.
Found = tuple[int, int, str | None, bool]


def unify(
    general: Sequence[Mention], matches: Iterable[Found], default_label: str = "MISC"
) -> tuple[list[Mention], list[Offsets]]:
    """The mentions, and the matches left in doubt. Both inputs are flat and in text order.

    On the same span the general label wins, unless the entry has its own. Where one span holds the other, the longer
    wins. Where they cross, the general one wins and the match is in doubt.
    """
    mentions: list[Mention] = []
    doubts: list[Offsets] = []
    done = 0  # general mentions that are settled
    for start, end, label, is_doubtful in matches:
        while done < len(general) and general[done].end <= start:
            mentions.append(general[done])
            done += 1
        after = done
        while after < len(general) and general[after].start < end:
            after += 1
        left, right = (general[done].start, general[after - 1].end) if after > done else (end, start)
        is_same = after == done + 1 and (left, right) == (start, end)
        if is_same:
            _, _, tagged, _, score = general[done]
            if label and label != tagged and not is_doubtful:
                mentions.append(Mention(start, end, label, "vocabulary"))
            else:
                mentions.append(Mention(start, end, tagged, "both", score))
            done = after
        elif start <= left and right <= end and not is_doubtful:
            mentions.append(Mention(start, end, label or default_label, "vocabulary"))
            done = after
        elif not (after == done + 1 and left <= start and end <= right):
            doubts.append((start, end))
    return [*mentions, *general[done:]], doubts


def yielding(
    general: Sequence[Mention], matches: Sequence[Found], general_labels: Collection[str]
) -> tuple[list[Mention], list[Offsets]]:
    """The general mentions to keep, and the places of those that overlap a sure match with a label of the user's own.

    The general model has never seen that label, so a longer span of its own is no better a guess than the match.
    """
    own = [match for match in matches if match[2] and match[2] not in general_labels and not match[3]]
    starts, ends = [match[0] for match in own], [match[1] for match in own]
    kept = [one for one in general if bisect_right(ends, one.start) >= bisect_left(starts, one.end)]
    return kept, [one[:2] for one in sorted(set(general).difference(kept))]


class UsualLabels:
    """The label that most mentions of a name have, over all its forms."""

    def __init__(self, counts: Mapping[tuple[str, str], int], lexicon: Lexicon, default_label: str) -> None:
        """`counts` are of mentions, by their text and label."""
        self._default_label = default_label
        by_name = defaultdict(list)
        for text, label in counts:
            by_name[tuple(lexicon[word].lemma for word in form_words(text))].append((text, label))
        # Only for the texts that sometimes have another label.
        self._usual: dict[str, str] = {}
        for pairs in by_name.values():
            if len({label for _, label in pairs}) > 1:
                votes: Counter[str] = Counter()
                for text, label in pairs:
                    votes[label] += counts[text, label]
                [(usual, most)] = votes.most_common(1)
                if most >= _USUAL_SHARE * votes.total():
                    self._usual |= {text: usual for text, label in pairs if label != usual}

    def applied(self, text: str, mention: Mention) -> Mention:
        """An entry's own label never changes, nor a general label that is certain, except to that of a plain match."""
        start, end, own, source, score = mention
        if (usual := self._usual.get(text[start:end], own)) == own:
            return mention
        if source == "vocabulary":
            stays = own != self._default_label
        else:
            stays = score >= _CERTAIN and usual != self._default_label
        return mention if stays else Mention(start, end, usual, "frequency")
