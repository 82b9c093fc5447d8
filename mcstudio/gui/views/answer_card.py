"""The answer in words, above everything else, with the choice of output and any reason to doubt it."""

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QFontMetricsF, QGuiApplication
from PySide6.QtWidgets import QApplication, QFrame, QLabel, QSizePolicy

from mcstudio.core.answers import own_first, sentence
from mcstudio.core.report import Answer
from mcstudio.gui import theme
from mcstudio.gui.widgets.basic import Choice, Line, column, link, restyle, row, tooltip
from mcstudio.gui.widgets.remarks import Remarks

#: The answer's size as a multiple of the usual text's. A long one shrinks to the least, and then wraps.
LARGEST, LEAST = 2.1, 1.1


class Headline(QLabel):
    """As large as fits, in a height that does not change while the digits do."""

    def __init__(self) -> None:
        super().__init__(wordWrap=True, textFormat=Qt.TextFormat.PlainText)
        self.setObjectName("answer")
        self.setAccessibleName("Answer")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        theme.follow(self, self._fit)

    def say(self, text: str) -> None:
        if text != self.text():
            self.setText(text)
            self._fit()

    def resizeEvent(self, event: object) -> None:
        self._fit()

    def _fit(self) -> None:
        font = QApplication.font()
        usual = font.pointSizeF()
        font.setBold(True)
        font.setPointSizeF(usual * LARGEST)
        metrics = QFontMetricsF(font)
        share = min(1, 0.95 * self.width() / max(metrics.horizontalAdvance(self.text()), 1))
        # In tenths, so that one more digit seldom changes the size.
        font.setPointSizeF(usual * max(int(10 * LARGEST * share) / 10, LEAST))
        sheet = f"#answer {{ font-size: {font.pointSizeF()}pt; font-weight: bold }}"
        if sheet != self.styleSheet():
            self.setStyleSheet(sheet)
        wrapped = QFontMetricsF(font).boundingRect(self.rect(), Qt.TextFlag.TextWordWrap, self.text())
        self.setFixedHeight(round(max(metrics.height(), wrapped.height())) + 2)


class AnswerCard(QFrame):
    output_chosen = Signal()
    keep_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("card")
        self.headline, self.detail = Headline(), Remarks("What the answer means")
        self.outputs = Choice("Output")
        self.outputs.setMinimumContentsLength(12)
        self.outputs.currentIndexChanged.connect(self.output_chosen)
        self._outputs_label = Line("&Output")
        self._outputs_label.setBuddy(self.outputs)
        self.listed: list[str] = []
        self.standing = Line(style="caution")
        self.keep = link("Keep", self.keep_wanted.emit, "Run it again from the same seed, and store the run.")
        copy = link("Copy answer", self._copy, "Copy the answer and what it means.")
        top = row(self.headline, self._outputs_label, self.outputs, self.keep, copy)
        top.setStretch(0, 1)
        column(top, self.detail, self.standing, on=self, margins=(12, 6, 8, 6), spacing=0)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.offer([])
        self.qualify("")

    @property
    def output(self) -> str:
        return str(self.outputs.currentData() or "")

    def offer(self, outputs: list[str]) -> None:
        """The output in view stays, if it is still among them."""
        if outputs != self.listed:
            self.listed, chosen = outputs, self.output
            with QSignalBlocker(self.outputs):
                self.outputs.clear()
                for output in outputs:
                    self.outputs.add(output, output)
                self.outputs.setCurrentIndex(outputs.index(chosen) if chosen in outputs else 0)
        for widget in (self.outputs, self._outputs_label):
            widget.setVisible(len(outputs) > 1)

    def present(self, answers: Sequence[Answer], warnings: Sequence[str], otherwise: str) -> None:
        for answer in answers:
            self.outputs.setItemData(
                self.outputs.findData(answer.output), tooltip(sentence(answer)), Qt.ItemDataRole.ToolTipRole
            )
        first, *others = [each for each in answers if each.output in ("", self.output)] or [Answer(otherwise)]
        self.headline.say(sentence(first))
        restyle(self.headline, "doubtful", not first.trusted)
        lines = [first.detail, *(f"{sentence(other)}. {other.detail}" for other in others)]
        self.detail.present(own_first(warnings, self.output, self.listed), lead=lines)

    def qualify(self, standing: str, *, can_keep: bool = False) -> None:
        """Say why the answer is not simply that of the study in the form."""
        self.standing.setText(standing)
        self.standing.setVisible(bool(standing))
        self.keep.setVisible(can_keep)

    def _copy(self) -> None:
        lines = (self.headline.text(), self.detail.toPlainText(), self.standing.text())
        QGuiApplication.clipboard().setText("\n".join(filter(None, lines)))
