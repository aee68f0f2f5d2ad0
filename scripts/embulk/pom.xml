<!-- The packages that make up real Embulk for `make embulk-check`. Nothing is built from them. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>idlab</groupId>
  <artifactId>real-embulk</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <properties>
    <embulk.version>0.11.4</embulk.version>
    <plugin.version>0.10.6</plugin.version>
    <driver.version>8.4.0</driver.version>
  </properties>
  <dependencies>
    <dependency><groupId>org.embulk</groupId><artifactId>embulk-core</artifactId><version>${embulk.version}</version></dependency>
    <dependency><groupId>org.embulk</groupId><artifactId>embulk-deps</artifactId><version>${embulk.version}</version></dependency>
    <dependency><groupId>org.embulk</groupId><artifactId>embulk-input-file</artifactId><version>0.11.1</version></dependency>
    <dependency><groupId>org.embulk</groupId><artifactId>embulk-decoder-gzip</artifactId><version>0.11.1</version></dependency>
    <dependency><groupId>org.embulk</groupId><artifactId>embulk-parser-csv</artifactId><version>0.11.6</version></dependency>
    <dependency><groupId>org.embulk</groupId><artifactId>embulk-parser-json</artifactId><version>0.11.2</version></dependency>
    <dependency><groupId>org.embulk</groupId><artifactId>embulk-output-mysql</artifactId><version>${plugin.version}</version></dependency>
    <dependency><groupId>com.mysql</groupId><artifactId>mysql-connector-j</artifactId><version>${driver.version}</version></dependency>
  </dependencies>
</project>
