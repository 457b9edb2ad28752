package io.millrace.compat.console;

import io.millrace.compat.harness.Authority;
import io.millrace.compat.harness.ChildProcess;
import io.millrace.compat.harness.Scratch;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;

/** A home directory with the NSS database in which Chromium looks for authorities and client certificates. */
final class CertificateStore {
    private static final String PASSWORD = "password";

    private final Path home = Scratch.directory("home");
    private final Path database = home.resolve(".pki/nssdb");

    CertificateStore(Authority trusted) {
        run("mkdir", "-p", database.toString());
        run("certutil", "-d", "sql:" + database, "-N", "--empty-password");
        run(
                "certutil",
                "-d",
                "sql:" + database,
                "-A",
                "-n",
                "authority",
                "-t",
                "C,,",
                "-i",
                trusted.file().toString());
    }

    Path home() {
        return home;
    }

    void add(Authority.Issued certificate) {
        Path file = home.resolve("client.p12");
        try (OutputStream out = Files.newOutputStream(file)) {
            certificate.bundle().toKeyStore(PASSWORD.toCharArray()).store(out, PASSWORD.toCharArray());
        } catch (IOException | GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
        run("pk12util", "-d", "sql:" + database, "-i", file.toString(), "-W", PASSWORD);
    }

    private static void run(String... command) {
        ChildProcess.start(command[0], new ProcessBuilder(command)).awaitSuccess();
    }
}
