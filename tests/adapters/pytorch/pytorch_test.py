"""The example of the manual. exported_test.py has the tests of `reorder` and `split`."""
import contextlib
import io
import runpy
import unittest


class ExampleTest(unittest.TestCase):
    def test_the_example_trains(self) -> None:
        with contextlib.redirect_stdout(io.StringIO()):
            example = runpy.run_module("train")
        self.assertLess(example["losses"][-1], example["losses"][0])


if __name__ == "__main__":
    unittest.main()
