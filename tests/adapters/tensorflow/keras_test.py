"""A Keras model's SavedModel before and after tf::optimize, judged by TensorFlow's own loader."""
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

import keras  # type: ignore[import]
import numpy as np  # type: ignore[import]
import tensorflow as tf  # type: ignore[import]
from tensorflow.core.protobuf import saved_model_pb2  # type: ignore[import]

BATCH, STEPS, FEATURES, UNITS = 4, 20, 8, 64
RANDOM = np.random.default_rng(0)
X = tf.constant(RANDOM.normal(size=(BATCH, STEPS, FEATURES)), tf.float32)
Y = tf.constant(RANDOM.normal(size=(BATCH, 1)), tf.float32)


def export(folder: Path) -> None:
    """Inference, and a training step with a loop, its gradient, a branch, and three kinds of state."""
    keras.utils.set_random_seed(0)
    layers = keras.layers
    model = keras.Sequential([
        keras.Input((STEPS, FEATURES), batch_size=BATCH), layers.Conv1D(FEATURES, 3, padding="same"),
        layers.BatchNormalization(), layers.Dropout(0.25), layers.LSTM(UNITS), layers.Dense(1),
    ])
    optimizer = keras.optimizers.Adam()
    optimizer.build(model.trainable_variables)

    def serve(x: Any) -> Any:
        return model(x)

    def train(x: Any, y: Any) -> Any:
        with tf.GradientTape() as tape:
            error = tf.reduce_mean(tf.square(model(x, training=True) - y))
            loss = tf.cond(optimizer.iterations % 2 == 0, lambda: error, lambda: tf.sqrt(error))
        optimizer.apply(tape.gradient(loss, model.trainable_variables), model.trainable_variables)
        return loss

    archive = tf.Module()
    archive.state = [variable.value for variable in model.variables + optimizer.variables]
    archive.serve = tf.function(serve, autograph=False).get_concrete_function(x=tf.TensorSpec(X.shape))
    archive.train = tf.function(train, autograph=False).get_concrete_function(tf.TensorSpec(X.shape), tf.TensorSpec(Y.shape))
    tf.saved_model.save(archive, str(folder), signatures={"serve": archive.serve, "train": archive.train})


def meta_graph_of(folder: Path) -> Any:
    return saved_model_pb2.SavedModel.FromString((folder / "saved_model.pb").read_bytes()).meta_graphs[0]


def functions_of(folder: Path) -> dict[str, Any]:
    return {function.signature.name: function for function in meta_graph_of(folder).graph_def.library.function}


def function_behind(folder: Path, signature: str) -> str:
    meta = meta_graph_of(folder)
    (output,) = meta.signature_def[signature].outputs.values()
    (call,) = (node for node in meta.graph_def.node if node.name == output.name.partition(":")[0])
    return str(call.attr["f"].func.name)


def sizes_of(folder: Path, prefix: str) -> tuple[int, int]:
    """The nodes and the edges of the functions whose names start so."""
    nodes = [node for name, it in functions_of(folder).items() if name.startswith(prefix) for node in it.node_def]
    return len(nodes), sum(len(node.input) for node in nodes)


def history_of(folder: Path) -> list[list[bytes]]:
    """The prediction, the loss and every variable, at each of three steps of training."""
    model = tf.saved_model.load(str(folder))
    history = []
    for _ in range(3):
        results = [*model.signatures["serve"](x=X).values(), *model.signatures["train"](x=X, y=Y).values()]
        history.append([value.numpy().tobytes() for value in [*results, *model.state]])
    return history


def gradient_of(folder: Path) -> Any:
    model = tf.saved_model.load(str(folder))
    with tf.GradientTape() as tape:
        tape.watch(X)
        prediction = model.serve(X)
    return tape.gradient(prediction, X).numpy()


class KerasTest(unittest.TestCase):
    before: Path
    after: Path
    printed: str

    @classmethod
    def setUpClass(cls) -> None:
        root = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, root)
        cls.before, cls.after = root / "before", root / "after"
        export(cls.before)
        shutil.copytree(cls.before, cls.after)
        cls.printed = subprocess.check_output([os.environ["OPTIMIZE_SAVED_MODEL"], cls.after], text=True)

    def test_inference_and_training_are_equal_bit_for_bit(self) -> None:
        # Grappler fuses ops, and so rounds differently, depending on the edges around them.
        tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})
        self.addCleanup(tf.config.optimizer.set_experimental_options, {"disable_meta_optimizer": False})
        expected = history_of(self.before)
        changed = [first != last for first, last in zip(expected[0], expected[-1])]
        self.assertGreater(sum(changed), 0.9 * len(changed), "training must change the results and the variables")
        self.assertEqual(history_of(self.after), expected)

    def test_grappler_still_takes_it(self) -> None:
        for before, after in zip(history_of(self.before), history_of(self.after)):
            np.testing.assert_allclose(*(np.frombuffer(b"".join(it[:2]), np.float32) for it in (after, before)), atol=1e-4)

    def test_the_loaded_model_still_has_its_gradient(self) -> None:
        expected = gradient_of(self.before)
        self.assertTrue(expected.any())
        np.testing.assert_allclose(gradient_of(self.after), expected, atol=1e-6)

    def test_only_the_bodies_change(self) -> None:
        before, after = functions_of(self.before), functions_of(self.after)
        for function in [*before.values(), *after.values()]:
            self.assertLessEqual(set(function.control_ret.values()), {node.name for node in function.node_def})
            function.ClearField("node_def")
        self.assertEqual(after, before)

    def test_the_bodies_shrink(self) -> None:
        for prefix in ("__inference_serve", "__inference_train", ""):
            before, after = sizes_of(self.before, prefix), sizes_of(self.after, prefix)
            print(f"{prefix or 'all'}: nodes and edges {before} -> {after}")
            self.assertLess(after[0], before[0])
            self.assertLess(after[1], before[1])

    def test_a_signature_costs_all_the_trips_of_its_loop(self) -> None:
        self.assertNotIn("skipped", self.printed)
        times = {name: int(time) for name, time in map(str.split, self.printed.splitlines())}
        serve, train = (times[function_behind(self.after, signature)] for signature in ("serve", "train"))
        weights = (FEATURES + UNITS) * 4 * UNITS
        products = STEPS * (2 * BATCH * weights + 4 * weights)  # Their operations, and the bytes of their weights.
        print(f"the loop's products {products}, serve {serve}, train {train}")
        self.assertTrue(products < serve < 2 * products)
        self.assertGreater(train, 2 * serve)

    def test_the_passes_see_inside_a_signature(self) -> None:
        figures = {name: int(figure) for name, figure in map(str.split, self.printed.splitlines())}
        serve = function_behind(self.after, "serve")
        finish, arena = figures[f"{serve}/finish"], figures[f"{serve}/arena"]
        print(f"serve ends at {finish}, in an arena of {arena} bytes")
        recurrent_weights = UNITS * 4 * UNITS
        chain = STEPS * (2 * BATCH * recurrent_weights + 4 * recurrent_weights)  # Each waits for the one before.
        self.assertTrue(chain < finish < figures[serve])
        self.assertGreater(arena, 4 * recurrent_weights, "the weights are read inside a function")


if __name__ == "__main__":
    unittest.main()
