package datafusion.hive;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.hive.ql.exec.UDAF;
import org.apache.hadoop.hive.ql.udf.generic.*;

/** Makes the evaluators of a UDAF of either style for one call, and closes them. */
final class Evaluators {
  private final GenericUDAFResolver resolver;
  private final Call call;
  private final List<GenericUDAFEvaluator> made = new ArrayList<>();

  Evaluators(Class<?> type, Call call) throws Exception {
    Object function = Instance.create(type);
    resolver = function instanceof UDAF ? new GenericUDAFBridge((UDAF) function) : (GenericUDAFResolver) function;
    this.call = call;
  }

  GenericUDAFEvaluator create() throws Exception {
    GenericUDAFParameterInfo parameters =
        new SimpleGenericUDAFParameterInfo(call.inspectors(), call.isWindowed, call.isDistinct, false);
    GenericUDAFEvaluator evaluator = resolver instanceof GenericUDAFResolver2
        ? ((GenericUDAFResolver2) resolver).getEvaluator(parameters)
        : resolver.getEvaluator(parameters.getParameters());
    if (evaluator == null) {
      throw new Refusal("it has no evaluator for these arguments");
    }
    call.configure(evaluator, evaluator::configure);
    made.add(evaluator);
    return evaluator;
  }

  void close() throws IOException {
    for (GenericUDAFEvaluator evaluator : made) {
      evaluator.close();
    }
  }
}
