package io.millrace.server.simulation;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import javax.tools.ToolProvider;

/** A second copy of the brokers and of the simulation in this JVM, with a {@link Mutation} compiled in. */
final class Mutant extends URLClassLoader {
    private static final List<Class<?>> SCENARIOS = List.of(
            ScenarioTest.class,
            CoordinatorScenarioTest.class,
            SyncScenarioTest.class,
            BlockScenarioTest.class,
            RepairScenarioTest.class,
            ClientScenarioTest.class,
            LinkScenarioTest.class,
            TierScenarioTest.class);

    /** A module that is not copied is already loaded and compiled, which saves much of the time. */
    private final List<String> copied = new ArrayList<>(List.of("io.millrace.coordinator.", "io.millrace.server."));

    private Mutant(Path classes) throws IOException {
        super(new URL[] {classes.toUri().toURL()}, Mutant.class.getClassLoader());
        if (Files.exists(classes.resolve("io/millrace/log"))) copied.add("io.millrace.log.");
    }

    static Mutant compile(Mutation mutation, Path scratch) throws IOException {
        List<String> arguments = new ArrayList<>(List.of("-proc:none", "-d", scratch.toString(), "-cp", classPath()));
        for (var source : mutation.mutatedSources().entrySet()) {
            arguments.add(Files.writeString(scratch.resolve(source.getKey().getFileName()), source.getValue())
                    .toString());
        }
        var errors = new ByteArrayOutputStream();
        if (ToolProvider.getSystemJavaCompiler().run(null, errors, errors, arguments.toArray(String[]::new)) != 0) {
            throw new IllegalStateException(
                    mutation.name() + " does not compile: " + errors.toString(StandardCharsets.UTF_8));
        }
        return new Mutant(scratch);
    }

    /** The promise that the mutant breaks in this seed's run, if any. */
    Optional<String> violationInRun(long seed) throws ReflectiveOperationException {
        Method run = loadClass(RandomRun.class.getName()).getDeclaredMethod("of", long.class);
        return violationIn(run, null, seed);
    }

    Optional<String> violationInScenario(String name) throws ReflectiveOperationException {
        Class<?> scenarios = loadClass(SCENARIOS.stream()
                .filter(test -> Arrays.stream(test.getDeclaredMethods())
                        .anyMatch(method -> method.getName().equals(name)))
                .findFirst()
                .orElseThrow()
                .getName());
        var constructor = scenarios.getDeclaredConstructor();
        constructor.setAccessible(true);
        return violationIn(scenarios.getDeclaredMethod(name), constructor.newInstance());
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (copied.stream().noneMatch(name::startsWith)) return super.loadClass(name, resolve);
        Class<?> loaded = findLoadedClass(name);
        if (loaded != null) return loaded;
        String file = name.replace('.', '/') + ".class";
        if (findResource(file) != null) return findClass(name);
        try (InputStream unchanged = getParent().getResourceAsStream(file)) {
            if (unchanged == null) throw new ClassNotFoundException(name);
            byte[] bytes = unchanged.readAllBytes();
            return defineClass(name, bytes, 0, bytes.length);
        } catch (IOException failure) {
            throw new ClassNotFoundException(name, failure);
        }
    }

    /** Only a failed check counts. A mutant that merely throws has shown nothing about the checks. */
    private static Optional<String> violationIn(Method method, Object target, Object... arguments)
            throws ReflectiveOperationException {
        method.setAccessible(true);
        try {
            method.invoke(target, arguments);
            return Optional.empty();
        } catch (InvocationTargetException failure) {
            if (failure.getCause().getCause() instanceof AssertionError violation) {
                return Optional.of(violation.getMessage().strip().replaceAll("\\s+", " "));
            }
            throw failure;
        }
    }

    private static String classPath() {
        return System.getProperty("java.class.path");
    }
}
