"""Print as JSON the arcs that pyAgrum's tabu search finds in a CSV file, and its CPU seconds."""

import json
import sys
import time

import pyagrum

if __name__ == "__main__":
    pyagrum.setNumberOfThreads(1)
    start = time.process_time()
    learner = pyagrum.BNLearner(sys.argv[1])
    learner.useLocalSearchWithTabuList()
    arcs = [[learner.nameFromId(end) for end in arc] for arc in learner.learnDAG().arcs()]
    print(json.dumps({"arcs": arcs, "seconds": time.process_time() - start}))
