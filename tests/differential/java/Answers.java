import com.google.gson.Gson;
import java.io.*;
import java.nio.charset.StandardCharsets;
import java.util.*;
import org.apache.hadoop.fs.*;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.ql.*;
import org.apache.hadoop.hive.ql.exec.*;
import org.apache.hadoop.hive.ql.parse.*;
import org.apache.hadoop.hive.ql.parse.type.*;
import org.apache.hadoop.hive.ql.plan.ExprNodeDesc;
import org.apache.hadoop.hive.ql.session.SessionState;
import org.apache.hadoop.hive.serde2.SerDeUtils;
import org.apache.hadoop.hive.serde2.objectinspector.*;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspectorUtils.ObjectInspectorCopyOption;
import org.apache.hadoop.mapred.JobConf;

/** One session of Apache Hive, which answers each line of JSON on standard input with one on a named pipe. */
public class Answers {
  static final long LIMIT_MILLISECONDS = 120_000;

  static class Question {
    String statement;
    Map<String, String> settings = new HashMap<>();
    /** If given, it is only tried on the rows of the statement, which takes a hundredth of the time of planning it. */
    String expression;
  }

  static class Answer {
    List<String> types = new ArrayList<>(), rows = new ArrayList<>();
    String error = "";
  }

  /** Without its native library, Hadoop starts `chmod` for every file, and `ls` to read its permissions. */
  public static class QuickFiles extends LocalFileSystem {
    public QuickFiles() {
      super(new RawLocalFileSystem() {
        @Override public void setPermission(Path path, FsPermission permission) {}

        @Override public FileStatus getFileStatus(Path path) throws IOException {
          FileStatus file = super.getFileStatus(path);
          String user = System.getProperty("user.name");
          return new FileStatus(file.getLen(), file.isDirectory(), 1, file.getBlockSize(), file.getModificationTime(),
              0, FsPermission.getDirDefault(), user, user, file.getPath());
        }
      });
    }
  }

  final HiveConf conf = new HiveConf(SessionState.class);
  final List<Object> sampleRows = new ArrayList<>();
  StructObjectInspector sampleType;
  String sampleStatement;

  @SuppressWarnings("deprecation")
  public static void main(String[] args) throws Exception {
    Writer out = new OutputStreamWriter(new FileOutputStream(args[0]), StandardCharsets.UTF_8);
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    HiveConf.setLoadHiveServer2Config(true);
    Answers session = new Answers();
    session.conf.set("fs.file.impl", QuickFiles.class.getName());
    CalcitePlanner.warmup();
    SessionState.start(session.conf).setIsSilent(true);
    Gson json = new Gson();
    Timer watchdog = new Timer(true);
    Thread worker = Thread.currentThread();
    for (String line; (line = in.readLine()) != null; ) {
      TimerTask stop = new TimerTask() {
        @Override public void run() { worker.stop(); }
      };
      watchdog.schedule(stop, LIMIT_MILLISECONDS);
      Answer answer = session.answer(json.fromJson(line, Question.class));
      stop.cancel();
      out.append(json.toJson(answer)).append('\n').flush();
    }
    System.exit(0);
  }

  Answer answer(Question question) {
    Map<String, String> before = new HashMap<>();
    question.settings.forEach((key, value) -> {
      before.put(key, conf.get(key, ""));
      conf.set(key, value);
    });
    try {
      return question.expression == null ? run(question.statement) : attempt(question.expression, question.statement);
    } catch (Throwable failure) {
      Answer answer = new Answer();
      while (failure.getCause() != null) failure = failure.getCause();
      answer.error = failure + " at " + Arrays.stream(failure.getStackTrace()).findFirst().orElse(null);
      return answer;
    } finally {
      before.forEach(conf::set);
    }
  }

  Answer run(String statement) throws Exception {
    Answer answer = new Answer();
    IDriver driver = DriverFactory.newDriver(conf);
    try {
      driver.run(statement);
      if (driver.getSchema().isSetFieldSchemas()) {
        driver.getSchema().getFieldSchemas().forEach(column -> answer.types.add(column.getType()));
      } else {
        sampleStatement = null;
      }
      while (driver.getResults(answer.rows)) {}
      return answer;
    } finally {
      driver.close();
      driver.destroy();
    }
  }

  Answer attempt(String expression, String statement) throws Exception {
    if (!statement.equals(sampleStatement)) readSample(statement);
    RowResolver columns = new RowResolver();
    for (StructField field : sampleType.getAllStructFieldRefs()) {
      String name = field.getFieldName();
      columns.put("", name, new ColumnInfo(name, field.getFieldObjectInspector(), "", false));
    }
    ASTNode tree = new ParseDriver().parseExpression(expression);
    TypeCheckCtx context = new TypeCheckCtx(columns);
    ExprNodeDesc typed = ExprNodeTypeCheck.genExprNode(tree, context).get(tree);
    if (typed == null) throw new SemanticException(context.getError());
    ExprNodeEvaluator<?> evaluator = ExprNodeEvaluatorFactory.get(typed, conf);
    ObjectInspector type = evaluator.initialize(sampleType);
    for (Object row : sampleRows) SerDeUtils.getJSONString(evaluator.evaluate(row), type);
    return new Answer();
  }

  void readSample(String statement) throws Exception {
    IDriver driver = DriverFactory.newDriver(conf);
    driver.compileAndRespond(statement);
    FetchOperator scan = new FetchOperator(driver.getPlan().getFetchTask().getWork(), new JobConf(conf));
    sampleRows.clear();
    for (InspectableObject row; (row = scan.getNextRow()) != null; ) {
      sampleRows.add(ObjectInspectorUtils.copyToStandardObject(row.o, row.oi, ObjectInspectorCopyOption.WRITABLE));
      sampleType = (StructObjectInspector)
          ObjectInspectorUtils.getStandardObjectInspector(row.oi, ObjectInspectorCopyOption.WRITABLE);
    }
    sampleStatement = statement;
    driver.close();
    driver.destroy();
  }
}
