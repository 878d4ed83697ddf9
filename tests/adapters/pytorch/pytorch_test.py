"""The example of the manual. exported_test.py has the tests of `reorder` and `split`."""
import contextlib
import io
import runpy
import unittest


class ExampleTest(unittest.TestCase):
    def test_the_example_trains(self) -> None:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            runpy.run_module("train")
        losses = [float(line) for line in printed.getvalue().splitlines()]
        self.assertLess(losses[-1], losses[0])


if __name__ == "__main__":
    unittest.main()
