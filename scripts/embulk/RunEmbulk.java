import java.io.BufferedReader;
import java.io.File;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.sql.SQLException;
import org.embulk.EmbulkEmbed;

/**
 * Runs Embulk from a class path of Maven packages, with no plugin home and no JRuby.
 *
 * <p>`run CONFIG` is Embulk's own command. `serve` runs each configuration whose path is on
 * standard input, and responds with one line, so that thousands of small jobs share one JVM.
 */
public class RunEmbulk {
    public static void main(String[] args) throws Exception {
        EmbulkEmbed embulk = new EmbulkEmbed.Bootstrap()
                .builtinFileInputPlugin("file", org.embulk.input.file.LocalFileInputPlugin.class)
                .builtinDecoderPlugin("gzip", org.embulk.decoder.gzip.GzipFileDecoderPlugin.class)
                .builtinParserPlugin("csv", org.embulk.parser.csv.CsvParserPlugin.class)
                .builtinParserPlugin("json", org.embulk.parser.json.JsonParserPlugin.class)
                .builtinOutputPlugin("mysql", org.embulk.output.MySQLOutputPlugin.class)
                .initialize();
        if (args[0].equals("serve")) {
            serveConfigs(embulk);
        } else {
            runConfig(embulk, args[1]);
        }
    }

    private static void runConfig(EmbulkEmbed embulk, String path) throws Exception {
        embulk.run(embulk.newConfigLoader().fromYamlFile(new File(path)));
    }

    private static void serveConfigs(EmbulkEmbed embulk) throws Exception {
        PrintStream responses = System.out;
        System.setOut(System.err);
        responses.println("ready");
        BufferedReader paths = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        for (String path = paths.readLine(); path != null; path = paths.readLine()) {
            try {
                runConfig(embulk, path);
                responses.println("ok");
            } catch (Exception failure) {
                responses.println(describeFailure(failure).replaceAll("\\s+", " "));
            }
        }
    }

    /** Returns "failed", the server's error number or 0, and every cause. */
    private static String describeFailure(Throwable failure) {
        int errorCode = 0;
        StringBuilder causes = new StringBuilder();
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof SQLException && errorCode == 0) {
                errorCode = ((SQLException) cause).getErrorCode();
            }
            causes.append(" < ").append(cause);
        }
        return "failed " + errorCode + causes;
    }
}
