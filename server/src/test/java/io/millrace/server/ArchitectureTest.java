package io.millrace.server;

import static com.tngtech.archunit.base.DescribedPredicate.describe;
import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.belongToAnyOf;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaPackage;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.millrace.coordinator.metadata.record.Keys;
import io.millrace.coordinator.metadata.record.ValueReader;
import io.millrace.coordinator.metadata.record.ValueWriter;
import java.io.File;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.NullMarked;
import org.junit.jupiter.api.Test;

/** What may depend on what, across all the product's modules. */
class ArchitectureTest {
    private static final JavaClasses PRODUCT = new ClassFileImporter()
            .withImportOption(location -> !location.contains("/test-classes/") && !location.contains("-tests.jar"))
            .importPackages("io.millrace");

    /** Lowest first. */
    private static final List<String> SERVER_PACKAGES = List.of(
            "common",
            "config",
            "security",
            "client",
            "replica",
            "storage",
            "transaction",
            "share",
            "node",
            "api",
            "link",
            "http",
            "metrics",
            "broker",
            "cli");

    private static final String[] COORDINATOR_LOGIC = {
        "io.millrace.coordinator.controller..",
        "io.millrace.coordinator.group..",
        "io.millrace.coordinator.transaction.."
    };

    private static final Set<String> RECORD_CARRIERS = Set.of("BaseRecords", "Records", "MemoryRecords", "RecordsSend");

    private static final Set<String> CLOCKS_AND_DICE = Set.of(
            "java.lang.System.nanoTime()",
            "java.lang.System.currentTimeMillis()",
            "java.time.Instant.now()",
            "java.lang.Math.random()",
            "java.util.Random.<init>()",
            "java.util.UUID.randomUUID()",
            "java.util.concurrent.ThreadLocalRandom.current()",
            "org.apache.kafka.common.Uuid.randomUuid()");

    @Test
    void modulesDependOnlyDownwards() {
        layeredArchitecture()
                .consideringOnlyDependenciesInLayers()
                .ensureAllClassesAreContainedInArchitecture()
                .layer("server")
                .definedBy("io.millrace.server..")
                .layer("coordinator")
                .definedBy("io.millrace.coordinator..")
                .layer("wire")
                .definedBy("io.millrace.wire..")
                .layer("log")
                .definedBy("io.millrace.log..")
                .whereLayer("server")
                .mayNotBeAccessedByAnyLayer()
                .whereLayer("coordinator")
                .mayOnlyBeAccessedByLayers("server")
                .whereLayer("wire")
                .mayOnlyBeAccessedByLayers("server")
                .whereLayer("log")
                .mayOnlyBeAccessedByLayers("server", "coordinator")
                .check(PRODUCT);
    }

    @Test
    void theServersPackagesImportOnlyThoseBeforeThem() {
        assertThat(PRODUCT.getPackage("io.millrace.server").getSubpackages())
                .map(JavaPackage::getRelativeName)
                .containsExactlyInAnyOrderElementsOf(SERVER_PACKAGES);
        for (int i = 1; i < SERVER_PACKAGES.size(); i++) {
            noClasses()
                    .that()
                    .resideInAnyPackage(SERVER_PACKAGES.subList(0, i).stream()
                            .map(name -> "io.millrace.server." + name + "..")
                            .toArray(String[]::new))
                    .should()
                    .dependOnClassesThat()
                    .resideInAPackage("io.millrace.server." + SERVER_PACKAGES.get(i) + "..")
                    .check(PRODUCT);
        }
    }

    @Test
    void onlyTheMetadataPackagesKnowTheStoresLayout() {
        noClasses()
                .that()
                .resideOutsideOfPackage("io.millrace.coordinator.metadata..")
                .should()
                .dependOnClassesThat(belongToAnyOf(Keys.class, ValueReader.class, ValueWriter.class))
                .check(PRODUCT);
    }

    @Test
    void noTopLevelNameOccursTwice() {
        assertThat(PRODUCT.stream().filter(JavaClass::isTopLevelClass).map(JavaClass::getSimpleName))
                .filteredOn(name -> !name.equals("package-info"))
                .doesNotHaveDuplicates();
    }

    @Test
    void packagesAreFreeOfCycles() {
        slices().matching("io.millrace.(**)").should().beFreeOfCycles().check(PRODUCT);
    }

    @Test
    void everyClassBelongsToAConceptOfItsModule() {
        classes().should().resideInAPackage("io.millrace.*.*..").check(PRODUCT);
    }

    @Test
    void everyPackageIsNullMarked() {
        assertThat(PRODUCT.stream().map(JavaClass::getPackage).distinct())
                .allMatch(each -> each.isAnnotatedWith(NullMarked.class));
    }

    @Test
    void theLogKnowsNothingOfNettyOrKafka() {
        noClasses()
                .that()
                .resideInAPackage("io.millrace.log..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("io.netty..", "org.apache.kafka..")
                .check(PRODUCT);
    }

    @Test
    void fromKafkaComeOnlyTheMessagesAndWhatReadsAndWritesThem() {
        var allowed = resideInAnyPackage("org.apache.kafka.common.message", "org.apache.kafka.common.protocol..")
                .or(belongToAnyOf(Uuid.class))
                .or(describe("carry records", type -> RECORD_CARRIERS.contains(type.getSimpleName())))
                // The generated messages keep their keyed lists in these.
                .or(describe("are message collections", type -> type.getName().contains(".ImplicitLinkedHash")));

        noClasses()
                .should()
                .dependOnClassesThat(resideInAPackage("org.apache.kafka..").and(not(allowed)))
                .check(PRODUCT);
    }

    @Test
    void noOtherKafkaJarIsOnTheClassPath() {
        assertThat(System.getProperty("java.class.path").split(File.pathSeparator, -1))
                .filteredOn(entry -> entry.replace(File.separatorChar, '/').contains("/org/apache/kafka/"))
                .singleElement()
                .asString()
                .contains("kafka-clients");
    }

    @Test
    void coordinatorLogicHasNoSocketsFilesOrThreads() {
        var machinery = resideInAnyPackage(
                        "java.net..",
                        "java.nio.channels..",
                        "java.nio.file..",
                        "java.util.concurrent..",
                        "io.netty..",
                        "io.etcd..",
                        "io.grpc..")
                .or(belongToAnyOf(Thread.class, File.class));
        var promises = belongToAnyOf(CompletableFuture.class, CompletionStage.class, CompletionException.class);

        noClasses()
                .that()
                .resideInAnyPackage(COORDINATOR_LOGIC)
                .should()
                .dependOnClassesThat(machinery.and(not(promises)))
                .check(PRODUCT);
    }

    @Test
    void whatTheSimulatorRunsIsGivenItsTimeAndRandomness() {
        noClasses()
                .that()
                .resideInAnyPackage(COORDINATOR_LOGIC)
                .or()
                .resideInAnyPackage(
                        "io.millrace.coordinator.metadata..",
                        "io.millrace.server.client..",
                        "io.millrace.server.link..",
                        "io.millrace.server.replica..")
                .should()
                .accessTargetWhere(describe("read a clock or roll dice", ArchitectureTest::isClockOrDice))
                .check(PRODUCT);
    }

    private static boolean isClockOrDice(JavaAccess<?> access) {
        return CLOCKS_AND_DICE.contains(access.getTarget().getFullName());
    }
}
